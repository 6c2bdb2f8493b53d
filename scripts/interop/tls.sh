#!/usr/bin/env bash
# HTTPS against OpenSSL's own server: a certificate is refused until SSL_CERT_FILE names the company CA that signed it.
set -euo pipefail
: "${BEAKR_BIN:?run this through scripts/interop.sh}"

scratch=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

certificate() { openssl req -x509 -days 1 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "$@" 2>/dev/null; }
certificate -subj '/CN=Company CA' -keyout ca.key -out ca.pem
certificate -subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE

mkdir v1
echo '{"over": "https"}' >v1/me
openssl s_server -accept 127.0.0.1:0 -key server.key -cert server.pem -WWW >server.log 2>&1 &
server=$!
until address=$(grep -m1 -soE '127\.0\.0\.1:[0-9]+' server.log); do
  kill -0 "$server"
  sleep 0.1
done

whoami() {
  env -i HOME="$scratch" BEAKR_NO_KEYRING=1 BEAKR_API_KEY=bk_test_tls "$@" \
    "$BEAKR_BIN" api account whoami --api-url "https://$address" --retries 0 --jq .over 2>&1
}
refusal=$(whoami || true)
grep -q certificate <<<"$refusal" || { echo "An unknown CA was not refused: $refusal" >&2 && exit 1; }
[ "$(whoami SSL_CERT_FILE="$scratch/ca.pem")" = https ]
echo "An unknown CA is refused, and SSL_CERT_FILE is trusted."
