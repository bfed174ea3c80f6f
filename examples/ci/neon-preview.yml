# Gives each pull request a Neon branch with its migrations and its policy, and deletes the branch afterwards.
# It expects agentrole in tools/agentrole.
name: Neon preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read

concurrency: neon-preview-${{ github.event.number }}

jobs:
  preview:
    if: github.event.action != 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - id: branch
        uses: neondatabase/create-branch-action@v6
        with:
          project_id: ${{ vars.NEON_PROJECT_ID }}
          api_key: ${{ secrets.NEON_API_KEY }}
          branch_name: preview/pr-${{ github.event.number }}
          database: neondb
          role: neondb_owner
      # A step's inputs are printed in the log, and the owner's password is usually the parent branch's too.
      - name: Fetch the branch's URL and mask it before any step is given it
        id: owner
        env:
          NEON_API_KEY: ${{ secrets.NEON_API_KEY }}
          PROJECT: ${{ vars.NEON_PROJECT_ID }}
          BRANCH: ${{ steps.branch.outputs.branch_id }}
        shell: bash
        run: |
          api="https://console.neon.tech/api/v2/projects/$PROJECT/connection_uri"
          url=$(curl --fail --silent --show-error --header "Authorization: Bearer $NEON_API_KEY" \
            "$api?branch_id=$BRANCH&database_name=neondb&role_name=neondb_owner&pooled=false" | jq --exit-status --raw-output .uri)
          password=${url#*://*:}
          echo "::add-mask::$url"
          echo "::add-mask::${password%%@*}"
          echo "url=$url" >> "$GITHUB_OUTPUT"
      - id: detach
        uses: ./tools/agentrole
        with:
          command: detach
          database-url: ${{ steps.owner.outputs.url }}
          args: --yes
      - name: Migrate
        env:
          DATABASE_URL: ${{ steps.owner.outputs.url }}
        run: npm ci && npm run migrate # your own migration tool
      # No password is given: the branch has a copy of the role, and Neon's MCP server looks its password up.
      - if: ${{ !cancelled() && steps.detach.outcome == 'success' }}
        uses: ./tools/agentrole
        with:
          command: apply
          database-url: ${{ steps.owner.outputs.url }}

  # A branch that stays keeps its copy of the role, with grants that no later apply narrows.
  delete:
    if: github.event.action == 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: neondatabase/delete-branch-action@v3
        with:
          project_id: ${{ vars.NEON_PROJECT_ID }}
          api_key: ${{ secrets.NEON_API_KEY }}
          branch: preview/pr-${{ github.event.number }}
