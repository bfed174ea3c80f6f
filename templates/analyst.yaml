# Counts and compares: reads no column that looks like personal data, and no audit trail, which holds copies of it.
version: 1
roles:
  agent_reader:
    withhold: [secrets, personal]
    limits: { connections: 5, statementTimeout: 2min }
    read: [public.*]
    hide:
      - optional: '*.*audit_*'
      - optional: '*.*auditlog*'
      - optional: '*.audits'
