# Gates each pull request. Copy it to .github/workflows/.
# Set the variables FALSUM_REPOSITORY and FALSUM_REVISION to Falsum's git address and the commit to use.
name: Falsum gate
on:
  pull_request:
  # A pull request can only restore the caches of its own branch and its base.
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The gate needs the merge base.
      # Install the project's toolchain and dependencies here.
      - uses: actions/cache@v4
        with:
          path: |
            .falsum
            ~/.cargo/bin/falsum
          key: falsum-${{ vars.FALSUM_REVISION }}-${{ runner.os }}-${{ github.sha }}
          restore-keys: falsum-${{ vars.FALSUM_REVISION }}-${{ runner.os }}-
      - name: Install Falsum
        env:
          REPOSITORY: ${{ vars.FALSUM_REPOSITORY }}
          REVISION: ${{ vars.FALSUM_REVISION }}
        run: command -v falsum || cargo install --locked --git "$REPOSITORY" --rev "$REVISION" falsum
      - name: Judge the change
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: falsum gate --base "$BASE" --format json --output falsum.json
      - name: Write the other reports
        if: ${{ !cancelled() && hashFiles('falsum.json') != '' }}
        # Each of these repeats the gate's exit code.
        run: |
          falsum merge falsum.json --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          falsum merge falsum.json --format sarif --output falsum.sarif || true
          falsum merge falsum.json --format html --output falsum.html || true
      - name: Annotate the change
        if: ${{ !cancelled() && hashFiles('falsum.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: falsum.sarif
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('falsum.html') != '' }}
        with:
          name: falsum-report
          path: falsum.html
