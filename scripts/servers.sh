#!/usr/bin/env bash
# Generates clients from real servers' own documents, and runs them against those servers.
#
#   scripts/servers.sh [fastapi] [prefect] [gitea] [meilisearch]    all four by default
#   scripts/servers.sh month    releases, packages and installs the FastAPI app's crate, as its maintainer would
#
# It needs Linux, Python and iproute2; Gitea, Meilisearch and the month also need micromamba, and Meilisearch its
# document, as MEILISEARCH_CONTRACT. Each server runs in a network namespace that has only loopback.
# Packages are installed once, under target/interop/.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
here=$root/scripts/servers
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
work=$CARGO_TARGET_DIR/servers
export BEAKR_CODEGEN_BIN=${BEAKR_CODEGEN_BIN:-$CARGO_TARGET_DIR/debug/beakr-codegen}
export FASTAPI_DIR=${FASTAPI_DIR:-$root/target/interop/servers/venv}
export PREFECT_DIR=${PREFECT_DIR:-$root/target/interop/prefect/venv}
export GITEA_DIR=${GITEA_DIR:-$root/target/interop/gitea}
export ACTIONLINT_DIR=${ACTIONLINT_DIR:-$root/target/interop/actionlint}
export MEILISEARCH_DIR=${MEILISEARCH_DIR:-$root/target/interop/meilisearch}
export MEILISEARCH_CONTRACT=${MEILISEARCH_CONTRACT:-$root/../shared/third-party/meilisearch-1.5.yaml}

pip_install() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

conda_install() {
  micromamba create --yes --quiet --prefix "$1" --channel conda-forge "$2"
}

install() {
  case $1 in
  fastapi) [ -x "$FASTAPI_DIR/bin/uvicorn" ] || pip_install "$FASTAPI_DIR" fastapi==0.168.5 uvicorn==0.58.0 python-multipart==0.0.37 ;;
  prefect) [ -x "$PREFECT_DIR/bin/prefect" ] || pip_install "$PREFECT_DIR" prefect==3.9.8 ;;
  gitea) [ -x "$GITEA_DIR/bin/gitea" ] || conda_install "$GITEA_DIR" gitea=1.25.5 ;;
  meilisearch) [ -x "$MEILISEARCH_DIR/bin/meilisearch" ] || conda_install "$MEILISEARCH_DIR" meilisearch=1.5.1 ;;
  month) install fastapi && { [ -x "$ACTIONLINT_DIR/bin/actionlint" ] || conda_install "$ACTIONLINT_DIR" actionlint; } ;;
  *) echo "There is no server $1. Choose from fastapi, prefect, gitea and meilisearch." >&2 && exit 2 ;;
  esac
}

# Starts a server with only these variables, and waits until `url` answers.
serve() {
  local url=$1
  env -i "HOME=$scratch" "${@:2}" >"$scratch/log" 2>&1 &
  server=$!
  curl --silent --fail --retry 300 --retry-connrefused --retry-delay 1 --output /dev/null "$url" || { cat "$scratch/log" && exit 1; }
}

# Links NAME in the scratch folder, and writes its crate afresh, with this project's lock file so that no dependency moves.
emit() {
  crate=$work/$1
  PATH=$scratch "$BEAKR_CODEGEN_BIN" link "$1" --contract "$2" --bin "$scratch" "${@:3}" 2>/dev/null
  "$BEAKR_CODEGEN_BIN" emit --contract "$2" --out "$crate" --cli "$1" "${@:3}"
  cp "$root/Cargo.lock" "$crate/"
  mkdir "$crate/examples"
  printf '\n[dev-dependencies]\ntokio = { version = "1", features = ["macros", "rt"] }\n' >>"$crate/Cargo.toml"
}

build() {
  CARGO_PROFILE_DEV_DEBUG=false cargo build --quiet --offline --manifest-path "$crate/Cargo.toml" "$@"
}

# Runs NAME's scenario through every typed method of its crate.
drive() {
  python3 -B "$here/driver.py" "$crate" "$1_sdk" >"$crate/examples/$1.rs"
  build --all-features --example "$1"
  python3 -B "$here/$1_scenario.py" "$scratch/openapi.json" "$CARGO_TARGET_DIR/debug/examples/$1"
}

# Reads NAME's lists through its compiled program and its link.
lists() {
  build --all-features --bins
  env "${1^^}_HOME=$scratch" python3 -B "$here/lists.py" "$1" "$CARGO_TARGET_DIR/debug/$1" "$scratch/$1"
}

fastapi() {
  export SHOP_BASE_URL=http://127.0.0.1:8801
  serve "$SHOP_BASE_URL/health" "$FASTAPI_DIR/bin/python" -B -m uvicorn --app-dir "$here" --port 8801 shop:app
  emit shop "$SHOP_BASE_URL/openapi.json"
  cp "$here/shop.rs" "$crate/examples/shop.rs"
  build --features cli --bins --example shop
  SHOP_APIKEYHEADER=k1 "$CARGO_TARGET_DIR/debug/examples/shop"
  python3 -B "$here/surfaces.py" "$CARGO_TARGET_DIR/debug/shop" "$SHOP_BASE_URL"
  python3 -B "$here/surfaces.py" "$scratch/shop" "$SHOP_BASE_URL"
  SHOP_OAUTH2PASSWORDBEARER=ana:secret lists shop
}

prefect() {
  export PREFECT_BASE_URL=http://127.0.0.1:4200/api
  serve "$PREFECT_BASE_URL/health" "PATH=$PREFECT_DIR/bin" "PREFECT_HOME=$scratch" DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_SERVER_UI_ENABLED=false \
    prefect server start --host 127.0.0.1 --port 4200 --no-services
  curl --silent --fail --output "$scratch/openapi.json" "$PREFECT_BASE_URL/openapi.json"
  emit prefect "$scratch/openapi.json"
  drive prefect
  lists prefect
}

gitea() {
  export GITEA_BASE_URL=http://127.0.0.1:3000/api/v1 GITEA_BASICAUTH=ana:made-up-password
  cp "$here/gitea.ini" "$scratch/"
  # Gitea refuses to run as root, so it gets a user namespace in which it is someone else.
  local gitea=("PATH=$GITEA_DIR/bin:/usr/bin:/bin" USER=nobody "GITEA_WORK_DIR=$scratch"
    unshare --map-user=65534 --map-group=65534 gitea --config "$scratch/gitea.ini")
  serve "$GITEA_BASE_URL/version" "${gitea[@]}" web
  env -i "HOME=$scratch" "${gitea[@]}" admin user create --admin --username ana --password made-up-password \
    --email ana@example.com --must-change-password=false >/dev/null
  curl --silent --fail --output "$scratch/openapi.json" http://127.0.0.1:3000/swagger.v1.json
  emit gitea "$scratch/openapi.json" --overlay "$here/gitea-overlay.yaml"
  drive gitea
  lists gitea
}

meilisearch() {
  export MEILISEARCH_BASE_URL=http://127.0.0.1:7700 MEILISEARCH_APIKEY=made-up-master-key
  cd "$scratch"
  serve "$MEILISEARCH_BASE_URL/health" "$MEILISEARCH_DIR/bin/meilisearch" --no-analytics --http-addr 127.0.0.1:7700 \
    --master-key "$MEILISEARCH_APIKEY"
  emit meilisearch "$MEILISEARCH_CONTRACT"
  lists meilisearch
}

month() {
  "$here/month.sh" "$scratch" "$ACTIONLINT_DIR/bin/actionlint"
}

if [ "${1:-}" = --isolated ]; then
  ip link set lo up
  export NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
  scratch=$(mktemp -d)
  export XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state
  export SHOP_NO_KEYRING=1 PREFECT_NO_KEYRING=1 GITEA_NO_KEYRING=1 MEILISEARCH_NO_KEYRING=1
  trap '[ -z "${server:-}" ] || { kill "$server" && wait; }; rm -rf "$scratch"' EXIT
  "$2"
  exit
fi

[ $# -gt 0 ] || set -- fastapi prefect gitea meilisearch
[ -x "$BEAKR_CODEGEN_BIN" ] || cargo build --quiet --locked -p beakr-codegen --features cli
cargo fetch --quiet --locked
rm -rf "$work"
isolate=(unshare --net)
[ "$(id -u)" -eq 0 ] || isolate+=(--map-root-user)
for name; do
  echo "== $name"
  install "$name"
  "${isolate[@]}" "$root/scripts/servers.sh" --isolated "$name"
done
