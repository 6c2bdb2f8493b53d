#!/usr/bin/env bash
# Each sample reply decodes into its typed model and encodes again with no value lost, and the
# `beakr api` names are those that users' scripts expect. The samples are kept outside the repository.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ ! -d ../shared/replies ]; then
  echo "Skipped the sample replies and the command names: there is no ../shared."
  exit 0
fi

BEAKR_SAMPLE_REPLIES=$(cd ../shared/replies && pwd) \
  cargo test --quiet --locked --workspace --test contract -- --ignored --nocapture

names='.. | objects | select(.operation) | [.operation.route, (.path | split(" ")[1:][])] | join("\t")'
diff <("$BEAKR_BIN" schema api --jq "$names" | sort) <(sort ../shared/contract/2026-11/command-names.tsv)
echo "The command names match."
