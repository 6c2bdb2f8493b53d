#!/usr/bin/env bash
# Compares the usual encoder with a newer and larger one on Cranfield, by quality and CPU time, in PyTorch.
# Usage: [LABELLED=../shared/labelled] scripts/bench/encoders.sh. Needs Python.
set -euo pipefail
cd "$(dirname "$0")/../.."

usual=$(scripts/bench/model.sh)
newer=$(scripts/bench/model.sh ibm-granite/granite-embedding-small-english-r2)
tools=target/interop/encoders/venv
python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check torch transformers
$tools/bin/python scripts/bench/encoders/compare.py "${LABELLED:-../shared/labelled}/cranfield" "$usual:mean" "$newer:cls"
