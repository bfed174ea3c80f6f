# Watches volumes and failures: reads numbers, times, flags, enums and UUIDs, and no text that outsiders could write.
#
# No pattern can tell text from numbers, so this file reads nothing until init has listed each table's columns.
# init: no-text
version: 1
roles:
  agent_reader:
    withhold: [secrets, personal]
    limits: { connections: 5, statementTimeout: 15s }
