# Builds the packages of a tag, and attaches them to a draft release. It publishes to no registry.
name: Release
on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest systems, since a program needs the C library that it was built with.
        os: [ubuntu-22.04-arm, macos-14]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.whl
            dist/programs

  draft:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/package dist
      - name: Check the program against the tag
        run: |
          falsum="$PWD/dist/programs/Linux-x86_64/falsum"
          [ "$("$falsum" --version)" = "falsum ${GITHUB_REF_NAME#v}" ]
          cd examples/shipping && "$falsum" run
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*.crate dist/*.whl dist/*.tgz
