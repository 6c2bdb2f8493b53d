#!/usr/bin/env bash
# Measures the local engine's ranking, by keywords alone and with the usual models, in two tables.
#
# `labelled` asks the public sets in the folder LABELLED, which their authors labelled, and runs bm25s on the same.
# retrieval/labelled.py describes that folder.
#
# The other sets count how often a right document is in the top 3, for the model-labelled questions in retrieval/. The
# documents are npm's manual (Artistic-2.0, by npm, Inc. and contributors), two books of the Rust Project (MIT or
# Apache-2.0) and Flask's manual (BSD-3-Clause, by Pallets).
#
# Usage: [LABELLED=../shared/labelled] scripts/bench/retrieval.sh [labelled] [npm] [cargo] [book] [flask].
# Needs npm, Python and rustup's rust-docs component.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ -z ${BEAKR_BIN:-} ]]; then
  cargo build --release -p beakr-cli
  BEAKR_BIN=target/release/beakr
fi
(($#)) || set -- labelled npm cargo book flask
folders=$(scripts/bench/model.sh sentence-transformers/all-MiniLM-L6-v2 cross-encoder/ms-marco-MiniLM-L6-v2 \
  deepset/tinyroberta-squad2)
mapfile -t models <<<"$folders"
if [[ $1 == labelled ]]; then
  tools=target/interop/retrieval/venv
  python3 -m venv $tools
  $tools/bin/pip install --quiet --disable-pip-version-check -r scripts/bench/retrieval/requirements.txt
  $tools/bin/python scripts/bench/retrieval/labelled.py "$BEAKR_BIN" "${LABELLED:-../shared/labelled}" "${models[@]/#/--model=}"
  shift
  (($#)) || exit 0
fi

manual=target/interop/npm-manual
if [[ ! -d $manual/package/docs/content ]]; then
  mkdir -p $manual
  (cd $manual && tar xzf "$(npm pack --silent npm@10.9.2)" package/docs/content)
fi
flask=target/interop/flask-manual
if [[ ! -d $flask/docs ]]; then
  python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary flask --dest $flask flask==3.1.0
  tar xzf $flask/flask-3.1.0.tar.gz -C $flask --strip-components 1 flask-3.1.0/docs
fi
books=$(rustc --print sysroot)/share/doc/rust/html

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
beakr() { HOME=$scratch BEAKR_HOME=$scratch/home-$set BEAKR_PROJECT_ID=personal BEAKR_NO_UPDATE_CHECK=1 "$BEAKR_BIN" --local "$@"; }

cp -R $manual/package/docs/content "$scratch/npm"
mkdir "$scratch/book" "$scratch/cargo"
cp "$books"/book/{appendix,ch}*.html "$scratch/book"
cp -R "$books"/cargo/{appendix,commands,getting-started,guide,reference,faq.html,index.html} "$scratch/cargo"
cp -R $flask/docs "$scratch/flask"
find "$scratch/flask" -type f ! -name '*.rst' -delete
# Pages that have moved remain as stubs.
grep -rlZ 'http-equiv="refresh"' "$scratch/book" "$scratch/cargo" | xargs -0 rm -f

ask() {
  local questions question answers found rank asked first top
  for questions in scripts/bench/retrieval/"$set"*.tsv; do
    asked=0 first=0 top=0
    while IFS=$'\t' read -r question answers; do
      found=$(beakr documents search "$question" --limit 3 --jq '.results[].filename')
      rank=$(awk -v answers=" $answers " 'index(answers, " " $0 " ") { print NR; exit }' <<<"$found")
      asked=$((asked + 1)) first=$((first + (rank == 1))) top=$((top + (rank > 0)))
      ((rank > 0)) || echo "    Missed: $question (wanted $answers; got ${found//$'\n'/ })"
    done < <(grep -v '^#' "$questions")
    echo "  ${questions##*/}, $1: of $asked questions, $top in the top 3 and $first first."
  done
}

for set in "$@"; do
  beakr upload "$scratch/$set" --quiet
  echo "$set: $(find "$scratch/$set" -type f | wc -l) documents"
  ask "by keywords"
  SECONDS=0
  for model in "${models[@]}"; do passages=$(beakr local model "$model" --jq .embedded); done
  echo "  Embedded $passages passages in $SECONDS s."
  ask "with models"
done
