# Judges the whole repository each night, in four parts.
# Set the variables FALSUM_REPOSITORY and FALSUM_REVISION to Falsum's git address and the commit to use.
name: Falsum in shards
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  REPOSITORY: ${{ vars.FALSUM_REPOSITORY }}
  REVISION: ${{ vars.FALSUM_REVISION }}

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # Install the project's toolchain and dependencies here.
      - uses: actions/cache@v4
        with:
          path: |
            .falsum
            ~/.cargo/bin/falsum
          key: falsum-${{ vars.FALSUM_REVISION }}-shard-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: falsum-${{ vars.FALSUM_REVISION }}-shard-${{ matrix.shard }}-
      - run: command -v falsum || cargo install --locked --git "$REPOSITORY" --rev "$REVISION" falsum
      # The threshold is for the whole.
      - run: >-
          falsum run --shard ${{ matrix.shard }}/${{ strategy.job-total }} --min-score 0
          --format json --output shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" falsum
      - run: falsum merge shard-*.json --min-score 85 --format markdown >> "$GITHUB_STEP_SUMMARY"
