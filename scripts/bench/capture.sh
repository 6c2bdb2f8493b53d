#!/usr/bin/env bash
# Measures capture on a large transcript: its peak memory, and how long the Stop hook keeps an agent waiting.
# Usage: scripts/bench/capture.sh [MEGABYTES=500] [RUNS=20]. Needs bash 5 and GNU or BSD time.
set -euo pipefail

megabytes=${1:-500}
runs=${2:-20}
if [[ -z ${BEAKR_BIN:-} ]]; then
  root=$(cd "$(dirname "$0")/../.." && pwd)
  cargo build --release --manifest-path "$root/Cargo.toml" -p beakr-cli
  BEAKR_BIN=$root/target/release/beakr
fi
beakr=$(realpath "$BEAKR_BIN")
timer=$(type -P time) || { echo "This needs the time program." >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch BEAKR_HOME=$scratch/.beakr CLAUDE_CONFIG_DIR=$scratch/.claude CODEX_HOME=$scratch/.codex
export BEAKR_LOCAL=1 BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1 LC_ALL=C
unset BEAKR_HOOK_ACTIVE BEAKR_PROJECT_ID
mkdir "$scratch/repo"
cd "$scratch/repo"
"$beakr" init --create Bench --capture --quiet

# transcript SESSION BYTES: 1,000 turns, each a prompt, a tool result of BYTES bytes and a reply.
transcript() {
  awk -v session="$1" -v bytes="$2" -v cwd="$PWD" 'BEGIN {
    for (output = "a line of tool output\\n"; length(output) < bytes; ) output = output output
    output = substr(output, 1, bytes - bytes % 23)
    head = "{\"sessionId\":\"" session "\",\"cwd\":\"" cwd "\",\"type\":"
    for (turn = 0; turn < 1000; turn++) {
      print head "\"user\",\"message\":{\"content\":\"Why does test " turn " fail?\"}}"
      print head "\"user\",\"message\":{\"content\":[{\"type\":\"tool_result\",\"content\":\"" output "\"}]}}"
      print head "\"assistant\",\"message\":{\"content\":\"Test " turn " reads the clock twice.\"}}"
    }
  }' >"$1.jsonl"
}

# The local engine runs in the same process, so its memory is counted too.
peak_megabytes() {
  local capture=("$beakr" compound --from-transcript "$1.jsonl" --jq .new_messages)
  if [[ $(uname) == Darwin ]]; then
    "$timer" -l "${capture[@]}" 2>&1 >sent | awk '/maximum resident/ { printf "%.1f", $1 / 1e6 }'
  else
    "$timer" -f %M "${capture[@]}" 2>&1 >sent | awk 'END { printf "%.1f", $1 * 1024 / 1e6 }'
  fi
  [[ $(<sent) == 2000 ]] || { echo "The capture did not store 2,000 messages." >&2; return 1; }
}

# median_ms SETTLE COMMAND...: SETTLE runs after each timed run, with the run's number.
median_ms() {
  local settle=$1 start run
  shift
  for ((run = 1; run <= runs; run++)); do
    start=$EPOCHREALTIME
    "$@" <event.json >/dev/null
    echo "$start $EPOCHREALTIME"
    "$settle" "$run"
  done | awk '{ print ($2 - $1) * 1000 }' | sort -n | awk '{ ms[NR] = $1 } END { printf "%.1f", ms[int((NR + 1) / 2)] }'
}

# Each detached capture logs one line, and must not compete with the next timed run.
captures_done() {
  until (($(wc -l <"$BEAKR_HOME/hooks.log") >= $1)); do sleep 0.1; done
}

transcript small 0
transcript large $((megabytes * 1000))
for session in small large; do
  peak=$(peak_megabytes $session)
  echo "2,000 messages in $(wc -c <$session.jsonl | awk '{ printf "%.1f", $1 / 1e6 }') MB: peak memory $peak MB"
done

printf '{"cwd": "%s", "transcript_path": "%s/large.jsonl"}' "$PWD" "$PWD" >event.json
echo "beakr --version: $(median_ms true "$beakr" --version) ms, median of $runs"
echo "Stop hook: $(median_ms captures_done "$beakr" compound --hook --client claude-code --background) ms, median of $runs"
