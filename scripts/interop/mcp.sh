#!/usr/bin/env bash
# The official TypeScript and Python MCP clients each run scripts/interop/mcp/steps.json against the local engine,
# over stdio and HTTP, under both the `initialize` lifecycle and 2026-07-28.
set -euo pipefail
cd "$(dirname "$0")/../.."
: "${BEAKR_BIN:?run this through scripts/interop.sh}"

typescript=@modelcontextprotocol/client@2.6.0
python=mcp==2.4.1
tools=$PWD/target/interop/mcp
if [ "$(cat "$tools/installed" 2>/dev/null)" != "$typescript $python" ]; then
  mkdir -p "$tools"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools" "$typescript"
  python3 -m venv "$tools/venv"
  "$tools/venv/bin/pip" install --quiet --disable-pip-version-check "$python"
  echo "$typescript $python" >"$tools/installed"
fi
# Node looks for packages beside the script.
cp scripts/interop/mcp/* "$tools"
node=$(node -p process.execPath)

scratch=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
isolated=(env -i "HOME=$scratch" "BEAKR_HOME=$scratch/state" BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1 "BEAKR_BIN=$BEAKR_BIN")

# Prints the first match of a pattern in a file that a server is about to write.
await() {
  for _ in $(seq 600); do
    grep -m1 -oE "$1" "$2" 2>/dev/null && return
    sleep 0.1
  done
  echo "The server did not start: $(cat "$2")" >&2
  return 1
}

echo "Acme renews its contract on 12 May 2026, on the Pro tier." >order.md
"${isolated[@]}" "$BEAKR_BIN" --local projects create Sales --quiet >/dev/null
"${isolated[@]}" "$BEAKR_BIN" --local upload order.md -P Sales --wait-knowledge --quiet >/dev/null

"${isolated[@]}" "$BEAKR_BIN" local serve --port 0 --json >engine.json &
servers+=($!)
engine=$(await 'http://[0-9.:]+' engine.json)
key=$(await 'bk_[A-Za-z0-9_-]+' engine.json)
"${isolated[@]}" "$BEAKR_BIN" mcp --http 0 --api-url "$engine" 2>mcp.log &
servers+=($!)
url=$(await 'http://[0-9.:]+/mcp' mcp.log)

"${isolated[@]}" "$node" "$tools/client.mjs" "$url" "$key"
"${isolated[@]}" "$tools/venv/bin/python" "$tools/client.py" "$url" "$key"
