# Debugs the application: reads every table, without its credentials.
version: 1
roles:
  agent_reader:
    withhold: [secrets]
    limits: { connections: 10, statementTimeout: 30s }
    read: [public.*]
