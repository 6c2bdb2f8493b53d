name: Contract drift

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions:
  actions: write
  contents: write
  pull-requests: write

concurrency: drift

defaults:
  run:
    shell: bash

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The gates read the tags.
      # @INSTALL@
      - name: Take the document, from CONTRACT_URL or from where the snapshot came
        env:
          CONTRACT_URL: ${{ secrets.CONTRACT_URL || vars.CONTRACT_URL }}
        run: beakr-codegen snapshot refresh ${CONTRACT_URL:+"$CONTRACT_URL"} | tee "$RUNNER_TEMP/changes.md"
      - name: Open a pull request with what changed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if git diff --quiet -- snapshots/openapi.json; then exit 0; fi
          beakr-codegen release check || beakr-codegen release apply
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # A branch for each document, so that nobody's commits on an earlier one are overwritten.
          branch=contract/$(sha256sum snapshots/openapi.json | cut -c1-8)
          if git ls-remote --exit-code --heads origin "$branch"; then exit 0; fi
          git switch --create "$branch"
          git add --all
          git commit --message "Take the new contract"
          git push origin "$branch"
          head -c 60000 "$RUNNER_TEMP/changes.md" | gh pr create --head "$branch" --title "Take the new contract" --body-file -
          # A pull request that a workflow opens starts no workflow by itself.
          gh workflow run ci.yml --ref "$branch"
