name: agentrole
description: Plan, apply or check an AI agent's read-only Postgres role
branding:
  icon: shield
  color: green

inputs:
  command:
    description: plan, apply, check, audit, detach, rotate, disable, enable or destroy
    required: true
  database-url:
    description: The connection URL, from a secret
    required: true
  working-directory:
    description: The folder that holds the policy
    default: .
  config:
    description: The policy file, if it is not agentrole.yaml
  role:
    description: Only this role; for audit, the role to look at
  format:
    description: The report's format. By default, markdown for plan and text for the rest
  args:
    description: More arguments, one to a line, such as --yes or --lock-wait=5m

outputs:
  exit-code:
    description: 0 fine, 1 error, 2 drift or open findings, 3 blocked
    value: ${{ steps.run.outputs.exit-code }}
  changes:
    description: For a plan that is not blocked, whether it would change anything (true or false)
    value: ${{ steps.run.outputs.changes }}
  report:
    description: The path of a file that holds the command's output. Empty if there was none
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - name: Build agentrole
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    - name: Run agentrole
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGENTROLE_DATABASE_URL: ${{ inputs.database-url }}
        AGENTROLE_INPUT_COMMAND: ${{ inputs.command }}
        AGENTROLE_INPUT_CONFIG: ${{ inputs.config }}
        AGENTROLE_INPUT_ROLE: ${{ inputs.role }}
        AGENTROLE_INPUT_FORMAT: ${{ inputs.format }}
        AGENTROLE_INPUT_ARGS: ${{ inputs.args }}
      run: exec node "$GITHUB_ACTION_PATH/action/run.js"
