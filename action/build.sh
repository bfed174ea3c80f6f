set -euo pipefail
cd "$GITHUB_ACTION_PATH"

# The runner empties RUNNER_TEMP for each job, so a job builds once and never trusts an earlier job's build.
built="$RUNNER_TEMP/agentrole-built-$(pwd | cksum | cut -d ' ' -f 1)"
if [ -e "$built" ] && [ -e dist/cli.cjs ]; then exit 0; fi

if ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 20 || (a === 20 && b >= 19) ? 0 : 1)'; then
  echo '::error::agentrole needs Node.js 20.19 or later. Add actions/setup-node before this step.'
  exit 1
fi
npm ci --include=dev --ignore-scripts --no-audit --no-fund
npm run build
touch "$built"
