# Detaches, migrates and applies. It expects agentrole in tools/agentrole.
name: Migrate

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: production-database

jobs:
  migrate:
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - id: detach
        uses: ./tools/agentrole
        with:
          command: detach
          database-url: ${{ secrets.ADMIN_DATABASE_URL }}
          args: --yes
      - name: Migrate
        env:
          DATABASE_URL: ${{ secrets.ADMIN_DATABASE_URL }}
        run: npm ci && npm run migrate # your own migration tool
      # Also after a failed migration, which may have opened a route before it stopped.
      - if: ${{ !cancelled() && steps.detach.outcome == 'success' }}
        uses: ./tools/agentrole
        env:
          AGENTROLE_PASSWORD: ${{ secrets.AGENT_PASSWORD }}
        with:
          command: apply
          database-url: ${{ secrets.ADMIN_DATABASE_URL }}
