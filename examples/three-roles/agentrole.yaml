# Three agents over ../support-desk/schema.sql, each with its own login.
#
#   agentrole apply
#   agentrole url --postgres --role support_agent
version: 1
roles:
  # Reads what customers write, so assume that it can be talked into anything.
  support_agent:
    read:
      public.products:
      public.orders:
      public.tickets:
      public.ticket_replies:
      public.customers:
        columns: [id, name, email, phone]
        mask: { email: email, phone: last4 }
    hide: &never [public.integration_tokens]
    limits: { statementTimeout: 10s }

  # Sales in one region, and no personal data.
  eu_analyst:
    withhold: [secrets, personal]
    read:
      public.products:
      public.customers:
      public.orders: { rows: "region = 'EU'", view: true }
    hide: *never
    limits: { connections: 3, statementTimeout: 2min }

  # May hold other tools, so it reads no text that a customer could have written.
  operations_agent:
    read:
      public.orders: { columns: [id, product_id, status, total] }
      public.tickets: { columns: [id, status] }
    hide: *never
