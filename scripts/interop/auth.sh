#!/usr/bin/env bash
# Signs in, refreshes and revokes at an independent issuer (npm's oidc-provider), with the login in a real Secret
# Service (gnome-keyring on a bus of its own) that Python's keyring reads and writes too.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/target/interop/auth
beakr=${BEAKR_BIN:?Run this through scripts/interop.sh}

if [ "${1:-}" != --on-own-bus ]; then
  if ! hash gnome-keyring-daemon dbus-run-session 2>/dev/null; then
    echo "This needs gnome-keyring-daemon and dbus-run-session: apt-get install gnome-keyring dbus" >&2
    exit 1
  fi
  mkdir -p "$tools"
  [ -d "$tools/node_modules/oidc-provider" ] || npm install --silent --prefix "$tools" oidc-provider@8.8.1
  [ -x "$tools/venv/bin/keyring" ] || { python3 -m venv "$tools/venv" && "$tools/venv/bin/pip" install --quiet keyring==25.6.0; }
  cp scripts/interop/auth/*.mjs "$tools"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  env -i PATH="$PATH" HOME="$scratch" XDG_RUNTIME_DIR="$scratch" BEAKR_BIN="$beakr" BEAKR_NO_UPDATE_CHECK=1 \
    dbus-run-session -- bash scripts/interop/auth.sh --on-own-bus
  exit
fi

cd "$HOME"
same() {
  [ "$2" = "$3" ] || { echo "FAILED: $1: expected $2, got $3" >&2 && exit 1; }
  echo "ok: $1"
}
wait_for() {
  for _ in $(seq 600); do
    if "$@" >/dev/null 2>&1; then return; fi
    sleep 0.1
  done
  echo "FAILED: gave up waiting for: $*" >&2 && exit 1
}
keyring() { PYTHON_KEYRING_BACKEND=keyring.backends.SecretService.Keyring "$tools/venv/bin/keyring" "$@"; }
saved() { keyring get beakr-cli "${2:-device-tokens}" | node -p "JSON.parse(fs.readFileSync(0)).logins['$BEAKR_BASE_URL'].$1"; }
who() { "$beakr" whoami --jq .user.primary_email; }

node "$tools/issuer.mjs" >issuer.log 2>issuer.err &
issuer=$!
printf secret | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 2>&1 &
daemon=$!
trap 'kill -KILL "$issuer" "$daemon"' EXIT
disown -a
wait_for grep -q ^http issuer.log
wait_for dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets
BEAKR_BASE_URL=$(grep -m1 ^http issuer.log)
export BEAKR_BASE_URL BROWSER="node '$tools/browser.mjs'"

same "a browser sign-in goes to the keychain" keyring "$("$beakr" auth login --jq .credential_store 2>/dev/null)"
same "no file holds it" absent "$([ -e .beakr/credentials ] || echo absent)"
first=$("$beakr" auth token)
same "Python reads it" "$first" "$(saved access_token)"

# Python writes the login back as expired, so the refresh also shows that we read what Python wrote.
keyring get beakr-cli device-tokens | sed -E 's/"expires_at":[0-9.]+/"expires_at":1/' | keyring set beakr-cli device-tokens
same "16 processes get in" 16 "$(for _ in $(seq 16); do who & done | grep -c ana@example.com)"
same "with one refresh" 1 "$(grep -c ^refresh_token issuer.log)"
same "Python reads the new token" "$("$beakr" auth token)" "$(saved access_token)"

refresh_token=$(saved refresh_token)
same "logout revokes" true "$("$beakr" auth logout --jq .tokens_revoked)"
refusal=$(curl -s --noproxy '*' -d "grant_type=refresh_token&client_id=beakr-cli&refresh_token=$refresh_token" "$BEAKR_BASE_URL/token")
same "the issuer refuses the token" invalid_grant "$(grep -o invalid_grant <<<"$refusal")"
same "the keychain item is gone" "" "$(keyring get beakr-cli device-tokens || true)"

export BEAKR_HOME=$HOME/other
account=device-tokens:$(printf %s "$(realpath "$BEAKR_HOME")" | sha256sum | cut -c-16)
login='{"access_token": "bk_test_python", "refresh_token": "", "issuer": "api_key"}'
echo "{\"version\": 2, \"generation\": 1, \"logins\": {\"$BEAKR_BASE_URL\": $login}}" | keyring set beakr-cli "$account"
same "an item that Python made for another state folder is found" bk_test_python "$("$beakr" auth token)"
"$beakr" auth login --device >/dev/null 2>device.log &
pending=$!
wait_for grep -q user_code= device.log
node "$tools/browser.mjs" "$(grep -o 'http.*' device.log)"
wait "$pending"
same "a device sign-in replaces it" "$("$beakr" auth token)" "$(saved access_token "$account")"
same "and works" ana@example.com "$(who)"

kill -STOP "$daemon"
same "a silent keychain gives way to the file" file "$("$beakr" auth login --jq .credential_store 2>/dev/null)"
kill -CONT "$daemon"
same "which outranks it afterwards" file "$("$beakr" auth status --jq .credential_store)"
