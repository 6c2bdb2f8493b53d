#!/usr/bin/env bash
# Measures how often the local engine ranks a right document in the top 3, for the model-labelled questions in
# retrieval/. The documents are npm's manual (Artistic-2.0, by npm, Inc. and contributors) and two books of the Rust
# Project (MIT or Apache-2.0). Needs npm and rustup's rust-docs component.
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
books=$(rustc --print sysroot)/share/doc/rust/html

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
beakr() { HOME=$scratch BEAKR_HOME=$scratch/home-$set BEAKR_PROJECT_ID=personal BEAKR_NO_UPDATE_CHECK=1 "$BEAKR_BIN" --local "$@"; }

cp -R $manual/package/docs/content "$scratch/npm"
mkdir "$scratch/book" "$scratch/cargo"
cp "$books"/book/{appendix,ch}*.html "$scratch/book"
cp -R "$books"/cargo/{appendix,commands,getting-started,guide,reference,faq.html,index.html} "$scratch/cargo"
# Pages that have moved remain as stubs.
grep -rlZ 'http-equiv="refresh"' "$scratch/book" "$scratch/cargo" | xargs -0 rm -f

for set in npm cargo book; do
  beakr upload "$scratch/$set" --quiet
  echo "$set: $(find "$scratch/$set" -type f | wc -l) documents"
  for questions in scripts/bench/retrieval/"$set"*.tsv; do
    asked=0 first=0 top=0
    while IFS=$'\t' read -r question answers; do
      found=$(beakr documents search "$question" --limit 3 --jq '.results[].filename')
      rank=$(awk -v answers=" $answers " 'index(answers, " " $0 " ") { print NR; exit }' <<<"$found")
      asked=$((asked + 1)) first=$((first + (rank == 1))) top=$((top + (rank > 0)))
      ((rank > 0)) || echo "    Missed: $question (wanted $answers; got ${found//$'\n'/ })"
    done < <(grep -v '^#' "$questions")
    echo "  ${questions##*/}: of $asked questions, $top in the top 3 and $first first."
  done
done
