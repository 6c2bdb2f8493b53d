name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_TERM_COLOR: always
  CODEGEN: cargo run --locked --quiet -p beakr-codegen --features cli --

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --workspace
      - name: Check the snapshot, the reference and the version
        run: |
          $CODEGEN verify
          $CODEGEN reference --check
          $CODEGEN release check

  compatibility:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: dtolnay/rust-toolchain@stable
      - uses: Swatinem/rust-cache@v2
      - name: Show what the next release holds
        run: $CODEGEN release plan >>"$GITHUB_STEP_SUMMARY"
      - run: $CODEGEN release check
      - name: Find the last release
        id: last
        run: echo "tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' HEAD^ 2>/dev/null)" >>"$GITHUB_OUTPUT"
      # Default features only, because `private-api` carries no promise.
      - uses: obi1kenobi/cargo-semver-checks-action@v2
        if: steps.last.outputs.tag != ''
        with:
          baseline-rev: ${{ steps.last.outputs.tag }}
          feature-group: default-features

  dependencies:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
