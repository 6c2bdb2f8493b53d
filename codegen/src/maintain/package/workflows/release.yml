name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-latest
    permissions:
      actions: write
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The gates read the tags.
      # @INSTALL@
      - name: Refuse a tag that is not the version
        run: beakr-codegen release check --tag "$GITHUB_REF_NAME"
      - run: cargo package --workspace --allow-dirty
      - name: Make the release, and propose it as the base of the next
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          beakr-codegen release notes >"$RUNNER_TEMP/notes.md"
          gh release view "$GITHUB_REF_NAME" ||
            gh release create "$GITHUB_REF_NAME" --notes-file "$RUNNER_TEMP/notes.md" target/package/*.crate
          beakr-codegen release record
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git switch --create "record/$GITHUB_REF_NAME"
          git add snapshots
          if git diff --cached --quiet; then exit 0; fi
          git commit --message "Record $GITHUB_REF_NAME as released"
          git push --force origin "record/$GITHUB_REF_NAME"
          gh pr create --head "record/$GITHUB_REF_NAME" --title "Record $GITHUB_REF_NAME as released" \
            --body "Merge this before the next change, which is compared with it."
          gh workflow run ci.yml --ref "record/$GITHUB_REF_NAME"

  publish:
    needs: release
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
      - name: Publish the crates, if there is a token
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: if [ -n "$CARGO_REGISTRY_TOKEN" ]; then cargo publish --workspace --allow-dirty; fi
