name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { postgres: 14, node: '20.19' }
          - { postgres: 15, node: '22' }
          - { postgres: 18, node: '24' }
    env:
      PG_BIN: /usr/lib/postgresql/${{ matrix.postgres }}/bin
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - name: Install PostgreSQL and PgBouncer
        env:
          VERSION: ${{ matrix.postgres }}
        run: |
          sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y
          sudo apt-get install -y --no-install-recommends "postgresql-$VERSION" pgbouncer
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    services:
      postgres:
        image: postgres:17
        env:
          POSTGRES_PASSWORD: throwaway
        ports: ['5432:5432']
        options: --health-cmd "pg_isready -h localhost" --health-interval 2s --health-retries 30
    env:
      URL: postgresql://postgres:throwaway@localhost/postgres
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: psql "$URL" -v ON_ERROR_STOP=1 -f examples/support-desk/schema.sql
      - uses: ./
        with:
          command: apply
          database-url: ${{ env.URL }}
          working-directory: examples/support-desk
      - uses: ./
        with:
          command: check
          database-url: ${{ env.URL }}
          working-directory: examples/support-desk
