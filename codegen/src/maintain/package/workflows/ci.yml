name: CI

on:
  push:
    branches: [main, master]
  pull_request:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The gates read the tags.
      # @INSTALL@
      - run: beakr-codegen verify
      - run: beakr-codegen reference --check
      - run: beakr-codegen release check
      - run: cargo test --all-features
      - run: cargo package --workspace --allow-dirty
