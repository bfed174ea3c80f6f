# A coding agent on a server of your own, over ../support-desk/schema.sql.
#
#   agentrole apply
#   agentrole url --postgres
version: 1
roles:
  coding_agent:
    read:
      # Each apply takes in the new tables, other than those with credentials or row security.
      public.*:
      # A view filters the rows, so the table stays as it is for the application and for pg_dump.
      public.tickets: { rows: "status = 'closed'", view: true }
    hide:
      - public.integration_tokens
      - public.ticket_replies # would give away the open tickets
      - public.*.phone
    limits: { connections: 5, statementTimeout: 30s }
    password: { env: CODING_AGENT_PASSWORD }
