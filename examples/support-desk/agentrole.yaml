version: 1
roles:
  support_agent:
    read:
      public.products:
      public.tickets:
      public.ticket_replies:
      public.orders: { rows: "region = 'EU'", view: true }
      public.customers:
        mask: { email: email }
    hide:
      - public.integration_tokens
      - public.*.phone
