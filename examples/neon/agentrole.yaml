# An analyst on Neon, over ../support-desk/schema.sql. Connect as the database's owner, and let agentrole create the
# role: one made in Neon's console is a member of neon_superuser.
#
#   agentrole apply
#   agentrole url --neon
version: 1
roles:
  eu_analyst:
    withhold: [secrets, personal]
    read:
      public.products:
      public.customers: # without names, emails, phones and password hashes
      # Neon's owner bypasses row security, so it can be enabled and forced for this condition.
      # Another role that reads the table would hold that back; add view: true then.
      public.orders: { rows: "region = 'EU'" }
    hide:
      - public.integration_tokens
    limits: { connections: 5, statementTimeout: 2min }
