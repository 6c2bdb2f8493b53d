#!/usr/bin/env bash
# A maintainer's month with the SDK of the FastAPI app, outside this checkout. `scripts/servers.sh month` runs it.
#
#   month.sh SCRATCH ACTIONLINT
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
scratch=$PWD actionlint=$2 address=http://127.0.0.1:8801
mkdir bin app
cp "$BEAKR_CODEGEN_BIN" bin/beakr-codegen
cp "$here/shop.py" app/
export PATH=$scratch/bin:$PATH CARGO_NET_OFFLINE=true CARGO_PROFILE_DEV_DEBUG=false CARGO_TERM_QUIET=true
export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=maintainer GIT_AUTHOR_EMAIL=maintainer@example.com
export GIT_COMMITTER_NAME=$GIT_AUTHOR_NAME GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL
trap 'kill "${server:-}"' EXIT

deploy() {
  if [ -n "${server:-}" ]; then
    kill "$server"
    wait "$server" || true
  fi
  env -i "$FASTAPI_DIR/bin/python" -B -m uvicorn --app-dir "$scratch/app" --port 8801 shop:app >"$scratch/log" 2>&1 &
  server=$!
  curl --silent --fail --retry 60 --retry-connrefused --retry-delay 1 --output /dev/null "$address/health"
}

# says TEXT COMMAND...: it works, and prints that. `refuses` is the same for one that must fail.
says() {
  "${@:2}" >"$scratch/said" 2>&1 || { cat "$scratch/said" && exit 1; }
  grep -qF -- "$1" "$scratch/said" || { echo "${*:2} did not say $1:" && cat "$scratch/said" && exit 1; }
}
refuses() { says "$1" fails "${@:2}"; }
fails() { ! "$@"; }

release() {
  says "The next release is $1." beakr-codegen release apply
  beakr-codegen verify && beakr-codegen reference --check && beakr-codegen release check --tag "v$1"
  cargo test --all-features
  git add --all && git commit --quiet --message "Release $1"
  beakr-codegen release record
  git add --all && git commit --quiet --message "Record $1"
}

echo "Emit, and release"
deploy
beakr-codegen emit --contract "$address/openapi.json" --out shop --cli shop
cd shop
git init --quiet --initial-branch main
"$actionlint"
release 0.1.0
says "up to date" beakr-codegen snapshot diff
echo "Ask the shop team." >>README.md
echo "# Ours." >>.github/workflows/ci.yml

echo "Add an operation"
printf '\n\n@app.get("/motto", tags=["about"])\ndef motto() -> str:\n    return "Lamps for all"\n' >>../app/shop.py
deploy
refuses "stale" beakr-codegen snapshot diff
says "Bump: **minor**" beakr-codegen snapshot refresh
refuses "needs at least version 0.2.0" beakr-codegen release check
release 0.2.0

echo "Tighten a limit"
sed -i 's/Query(le=100)/Query(le=50)/' ../app/shop.py
deploy
says "Bump: **major**" beakr-codegen snapshot refresh
release 0.3.0
says "Breaking API changes" beakr-codegen release notes
says "Ask the shop team." cat README.md
says "# Ours." cat .github/workflows/ci.yml

echo "Edit the snapshot by hand"
sed -i 's/"maximum": 50/"maximum": 100/' snapshots/openapi.json
for verb in verify emit "release check" "reference --check"; do
  # shellcheck disable=SC2086
  refuses "openapi.json has changed" beakr-codegen $verb
done
git checkout --quiet snapshots

echo "Package, install and call"
rm -f "$CARGO_TARGET_DIR"/package/shop-sdk-*.crate
cargo package --workspace
# No registry has the crates, so each stands in for itself there.
mkdir -p ../unpacked/.cargo
cd ../unpacked
echo '[patch.crates-io]' >.cargo/config.toml
for crate in "$CARGO_TARGET_DIR"/package/shop-sdk-*0.3.0.crate; do
  tar -xzmf "$crate"
  name=$(basename "$crate" -0.3.0.crate)
  [ "$name" = shop-sdk ] || echo "$name = { path = \"$name-0.3.0\" }" >>.cargo/config.toml
done
rm -rf ../shop
cargo install --debug --path shop-sdk-0.3.0 --features cli --root "$scratch"
export SHOP_HOME=$scratch/home SHOP_NO_KEYRING=1
says "0.3.0" shop --version
says "Lamps for all" shop about motto
refuses "at most 50" shop items list --limit 51
echo "month: emitted, released three times, packaged, installed and called"
