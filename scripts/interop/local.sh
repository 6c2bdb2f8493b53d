#!/usr/bin/env bash
# Two outside clients against `beakr local serve`: the vendor's released Python CLI, and schemathesis,
# which generates requests from the engine's own OpenAPI document and holds each reply to it.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools=$PWD/target/interop/local
if [ ! -x "$tools/bin/schemathesis" ]; then
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet beakr-cli==0.3.3 schemathesis==4.32.5
fi
beakr=$(realpath "$BEAKR_BIN")

scratch=$(mktemp -d)
cd "$scratch"
export HOME=$scratch BEAKR_HOME=$scratch/.beakr BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1 NO_PROXY=127.0.0.1
unset BEAKR_PROJECT_ID BEAKR_ORG_ID
mkfifo started
"$beakr" local serve --jq '"\(.url) \(.api_key)"' >started &
server=$!
trap 'kill $server; wait $server || true; rm -rf "$scratch"' EXIT
read -r url key <started

printf '# Launch Plan\n\n## Date\n\nThe launch is on the fourth of May.\n' >plan.md
"$beakr" --local upload plan.md --mine --quiet

# expect TEXT ARGUMENTS...: the Python CLI succeeds and prints TEXT.
expect() {
  local output
  output=$(BEAKR_API_URL=$url BEAKR_API_KEY=$key "$tools/bin/beakr" "${@:2}" 2>&1) || { echo "$output" >&2; return 1; }
  grep -qF "$1" <<<"$output" || { echo "beakr ${*:2} did not print '$1': $output" >&2; return 1; }
  echo "beakr-cli 0.3.3: ${*:2}: ok"
}
expect "Local user" auth whoami
expect "fourth of May" research "when is the launch?"
expect "fourth of May" kb cat "Launch Plan"

# Real ids for most requests, so that they get past the 404 and into the handlers.
id() { "$beakr" --local "$@"; }
cat >schemathesis.toml <<TOML
[parameters]
project_id = "$(id projects ls --jq '[.. | .id? | strings][0]')"
page_id = "$(id kb ls --jq '[.. | .id? | strings][0]')"
TOML
"$tools/bin/schemathesis" run "$url/v1/public/openapi.json" --url "$url" --header "Authorization: Bearer $key" \
  --checks not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance \
  --phases coverage,fuzzing --max-examples "${EXAMPLES:-10}" --seed 1 --generation-database none \
  --suppress-health-check all --warnings off --no-color
