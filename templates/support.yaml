# Answers customers: reads their contact details, but no government or bank numbers, staff pay or internal records.
version: 1
roles:
  agent_reader:
    withhold: [secrets]
    limits: { connections: 10, statementTimeout: 10s }
    read: [public.*]
    hide:
      - optional: '*.*payroll*'
      - optional: '*.*salaries'
      - optional: '*.*audit_*'
      - optional: '*.*auditlog*'
      - optional: '*.audits'
      - optional: '*.*.salary'
      - optional: '*.*.ssn'
      - optional: '*.*.*_ssn'
      - optional: '*.*.*social*security*'
      - optional: '*.*.*passport*'
      - optional: '*.*.national*id'
      - optional: '*.*.tax*identification*'
      - optional: '*.*.iban'
      - optional: '*.*.*_iban'
      - optional: '*.*.bank*account*number'
      - optional: '*.*.*routing*number'
      - optional: '*.*.*card*number'
      - optional: '*.*.*birth*'
      - optional: '*.*.dob'
