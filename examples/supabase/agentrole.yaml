# A support agent on Supabase, over ../support-desk/schema.sql with row security on every table. Connect as postgres.
#
#   agentrole apply
#   agentrole url --supabase --client cursor
version: 1
roles:
  support_agent:
    # A table with row security needs rows. "all" means every user's rows, whatever your policies say.
    # A condition on auth.uid() is refused, since the agent could set that value itself.
    read:
      public.products: { rows: all }
      public.orders: { rows: all }
      public.customers: { rows: all, columns: [id, name, email] }
      public.tickets: { rows: "status = 'open'" }
      public.ticket_replies: { rows: "ticket_id IN (SELECT id FROM public.tickets)" }
    hide:
      - public.integration_tokens
    limits: { connections: 5, statementTimeout: 10s }
