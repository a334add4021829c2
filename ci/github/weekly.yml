# Tunes on a winnow cluster and publishes the DB. The runner must reach the coordinator.
# The secret WINNOW_ACCESS_JSON holds an access file that was issued with --may-publish.
name: weekly
on:
  schedule:
    - cron: "17 0 * * 6"
  workflow_dispatch:
permissions:
  contents: read
env:
  JOB: weekly.toml
  DB: mlir
jobs:
  tune:
    runs-on: self-hosted
    timeout-minutes: 1380
    steps:
      - uses: actions/checkout@v4
      - run: |
          umask 077
          printenv ACCESS >"$RUNNER_TEMP/access.json"
          winnow tune "$JOB" --publish "$DB" --access "$RUNNER_TEMP/access.json"
          winnow fetch "$DB" --out db.json --access "$RUNNER_TEMP/access.json"
        env:
          ACCESS: ${{ secrets.WINNOW_ACCESS_JSON }}
      - uses: actions/upload-artifact@v4
        with:
          name: db
          path: db.json
