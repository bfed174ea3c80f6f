# Checks production for drift and open routes, and files them under code scanning.
# It expects agentrole in tools/agentrole.
name: Agent access check

on:
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - id: check
        uses: ./tools/agentrole
        env:
          AGENTROLE_PASSWORD: ${{ secrets.AGENT_PASSWORD }}
        with:
          command: check
          database-url: ${{ secrets.ADMIN_DATABASE_URL }}
          format: sarif
      - if: ${{ !cancelled() && steps.check.outputs.report != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.check.outputs.report }}
          category: agentrole
