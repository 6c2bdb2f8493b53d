#!/usr/bin/env bash
# Measures search by meaning: embedding made-up Markdown files of about 6 KB, and searching them and ten times as many.
# Usage: scripts/bench/local.sh [FILES=10000] [RUNS=20]. Needs bash 5 and Python. features.sh times all else.
set -euo pipefail

files=${1:-10000}
runs=${2:-20}
root=$(cd "$(dirname "$0")/../.." && pwd)
if [[ -z ${BEAKR_BIN:-} ]]; then
  cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-cli
  BEAKR_BIN=$root/target/release/beakr
fi
beakr=$(realpath "$BEAKR_BIN")
model=$("$root/scripts/bench/model.sh")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch BEAKR_LOCAL=1 BEAKR_PROJECT_ID=personal BEAKR_NO_UPDATE_CHECK=1 LC_ALL=C
cd "$scratch"

# corpus COUNT: five sections a file, from 50,000 made-up words with the Zipf frequencies of real text.
# Also writes questions that each mix a common, a middling and a rare word.
corpus() {
  awk -v count="$1" -v runs="$runs" '
    function spell(n, word) { for (word = ""; n > 0; n = int(n / 20)) word = word syllable[n % 20 + 1]; return word }
    function words(n, text) { for (text = ""; n > 0; n--) text = text " " known[int(exp(rand() * log(50000)))]; return text }
    BEGIN {
      srand(1)
      split("bak del fin gor hum jat kel lom mur nip pov quz rab sut tem vox wal yor zin crup", syllable, " ")
      for (n = 1; n <= 50000; n++) known[n] = spell(n)
      for (file = 0; file < count; file++) {
        folder = "docs" count "/" int(file / 100)
        if (file % 100 == 0) system("mkdir -p " folder)
        path = folder "/" file ".md"
        print "# Note " file words(3) >path
        for (section = 0; section < 5; section++) print "\n##" words(3) "\n\n" words(70) ".\n\n" words(70) "." >path
        close(path)
      }
      for (run = 1; run <= runs; run++) print "what is the", known[20 + run], "of", known[200 + run], known[2000 + run] >"questions"
    }'
}

# median_ms COMMAND...: runs it once for each question, which becomes its last argument.
median_ms() {
  local question start
  while read -r question; do
    start=$EPOCHREALTIME
    "$@" "$question" >/dev/null </dev/null
    echo "$start $EPOCHREALTIME"
  done <questions | awk '{ print ($2 - $1) * 1000 }' | sort -n | awk '{ ms[NR] = $1 } END { printf "%.1f", ms[int((NR + 1) / 2)] }'
}

time_commands() {
  echo "  whole command, median of $runs:" \
    "documents search $(median_ms "$beakr" documents search) ms, research $(median_ms "$beakr" research) ms"
}

database() { echo "database $(du -sm "$BEAKR_HOME/local" | cut -f1) MiB"; }

for count in $((files / 10)) "$files"; do
  corpus "$count"
  export BEAKR_HOME=$scratch/home$count
  "$beakr" upload "docs$count" --quiet
  [[ $("$beakr" projects status --jq .synced) == "$count" ]] || { echo "Not every file was indexed." >&2; exit 1; }
  [[ $("$beakr" documents search "$(head -1 questions)" --jq '.results | length') -gt 0 ]] || { echo "Nothing was found." >&2; exit 1; }
done

export BEAKR_HOME=$scratch/home$((files / 10))
SECONDS=0
passages=$("$beakr" local model "$model" --jq .embedded)
echo "$((files / 10)) files with the model: $passages passages embedded in $SECONDS s; $(database)"
time_commands

# Embedding all the files would take ten times as long, so their passages borrow the vectors of those few.
small=$BEAKR_HOME/local
export BEAKR_HOME=$scratch/home$files
python3 - "$beakr" "$model" "$small/beakr.db" "$BEAKR_HOME/local" <<'PYTHON'
import fcntl, itertools, sqlite3, subprocess, sys

beakr, model, small, folder = sys.argv[1:]
with open(f"{folder}/beakr.model.lock", "w") as turn, sqlite3.connect(f"{folder}/beakr.db", timeout=60) as db:
    fcntl.flock(turn, fcntl.LOCK_EX)
    subprocess.run([beakr, "local", "model", model, "--no-wait", "--quiet"], check=True, stdout=subprocess.DEVNULL)
    vectors = itertools.cycle(sqlite3.connect(small).execute("SELECT vector FROM vectors").fetchall())
    waiting = db.execute("SELECT id, file FROM unembedded JOIN passages ON id = passage ORDER BY id").fetchall()
    db.executemany("INSERT INTO vectors VALUES (?, ?, ?)", (row + vector for row, vector in zip(waiting, vectors)))
    db.execute("DELETE FROM unembedded")
PYTHON
echo "$files files with the model, and borrowed vectors; $(database)"
time_commands
