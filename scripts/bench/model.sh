#!/usr/bin/env bash
# Prints the folder of each model that is named, after downloading it if need be. The default is the usual encoder.
# Usage: scripts/bench/model.sh [OWNER/MODEL...]. Needs Python.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=$PWD/target/interop/model
(($#)) || set -- sentence-transformers/all-MiniLM-L6-v2
for name in "$@"; do
  model=$tools/${name#*/}
  if [[ ! -f $model/tokenizer.json || ! -f $model/model.safetensors ]]; then
    python3 -m venv "$tools/venv"
    "$tools/venv/bin/pip" install --quiet --disable-pip-version-check huggingface_hub
    "$tools/venv/bin/hf" download "$name" config.json model.safetensors tokenizer.json --local-dir "$model"
  fi >&2
  echo "$model"
done
