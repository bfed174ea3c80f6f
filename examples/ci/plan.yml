# Shows on each pull request who gains or loses access. It expects agentrole in tools/agentrole.
name: Agent access plan

on:
  pull_request:
    paths: [agentrole.yaml]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: agentrole-plan-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  plan:
    # A fork's pull request gets no secrets. Do not use pull_request_target to get round that.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false
      - id: plan
        uses: ./tools/agentrole
        with:
          command: plan
          database-url: ${{ secrets.ADMIN_DATABASE_URL }}
      - name: Comment, even on a blocked plan
        if: ${{ !cancelled() && steps.plan.outputs.report != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          REPORT: ${{ steps.plan.outputs.report }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("### agentrole plan"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$REPORT"
          else
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$REPORT"
          fi
