# Plans on a merge request, migrates on the default branch and checks on a schedule. It expects agentrole in
# tools/agentrole, and the masked variables AGENTROLE_DATABASE_URL and AGENTROLE_PASSWORD.
.agentrole:
  image: node:22
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - (cd tools/agentrole && npm ci --include=dev --ignore-scripts && npm run build)
    - ln -s "$PWD/tools/agentrole/dist/cli.cjs" /usr/local/bin/agentrole
    - test -n "$AGENTROLE_DATABASE_URL"

plan:
  extends: .agentrole
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [agentrole.yaml]
  script:
    - agentrole plan --format markdown > plan.md
  artifacts:
    when: always
    expose_as: agentrole plan
    paths: [plan.md]

migrate:
  extends: .agentrole
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: production-database
  script:
    - agentrole detach --yes
    - npm ci && DATABASE_URL="$AGENTROLE_DATABASE_URL" npm run migrate || failed=1 # your own migration tool
    # Also after a failed migration, which may have opened a route before it stopped.
    - agentrole apply
    - test -z "$failed"

check:
  extends: .agentrole
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - agentrole check --format html > check.html
  artifacts:
    when: always
    access: developer
    paths: [check.html]
