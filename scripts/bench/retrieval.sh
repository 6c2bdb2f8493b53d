#!/usr/bin/env bash
# Measures how often the local engine ranks a right document in the top 3, on npm's manual (Artistic-2.0,
# by npm, Inc. and contributors) and the model-labelled questions beside this script. Needs npm.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${BEAKR_BIN:-} ]]; then
  cargo build --release -p beakr-cli
  BEAKR_BIN=target/release/beakr
fi
manual=target/interop/npm-manual
if [[ ! -d $manual/package/docs/content ]]; then
  mkdir -p $manual
  (cd $manual && tar xzf "$(npm pack --silent npm@10.9.2)" package/docs/content)
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
beakr() { HOME=$scratch BEAKR_HOME=$scratch BEAKR_PROJECT_ID=personal BEAKR_NO_UPDATE_CHECK=1 "$BEAKR_BIN" --local "$@"; }
cp -R $manual/package/docs/content "$scratch/npm"
beakr upload "$scratch/npm" --quiet

echo "$(find "$scratch/npm" -type f | wc -l) documents"

for questions in scripts/bench/retrieval.tsv scripts/bench/retrieval-unseen.tsv; do
  asked=0 first=0 top=0
  while IFS=$'\t' read -r question answers; do
    found=$(beakr documents search "$question" --limit 3 --jq '.results[].filename')
    rank=$(awk -v answers=" $answers " 'index(answers, " " $0 " ") { print NR; exit }' <<<"$found")
    asked=$((asked + 1)) first=$((first + (rank == 1))) top=$((top + (rank > 0)))
    ((rank > 0)) || echo "  Missed: $question (wanted $answers; got ${found//$'\n'/ })"
  done < <(grep -v '^#' "$questions")
  echo "$questions: of $asked questions, $top in the top 3 and $first first."
done
