# shellcheck shell=bash
# Source this with the path of a binary. It moves to a scratch folder and serves the local engine there until the
# script exits. A program that is run behind "${isolated[@]}" is signed in to that engine and to nothing else.

scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch" || exit
isolated=(env -i "HOME=$scratch" "BEAKR_HOME=$scratch/state" BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1)

"${isolated[@]}" "$1" local serve --port 0 --json >engine.json &
server=$!
until grep -qs bk_ engine.json; do
  kill -0 "$server"
  sleep 0.1
done
isolated+=("BEAKR_BASE_URL=$(grep -m1 -oE 'http://[0-9.:]+' engine.json)")
isolated+=("BEAKR_API_KEY=$(grep -m1 -oE 'bk_[A-Za-z0-9_-]+' engine.json)")
