#!/usr/bin/env bash
# Installs completion into a scratch home, and presses Tab in real bash, zsh and fish.
set -euo pipefail

hash zsh fish tmux || { echo "This needs zsh, fish and tmux." >&2 && exit 1; }

home=$(mktemp -d)
mkdir "$home/bin"
ln -s "$BEAKR_BIN" "$home/bin/beakr"
scratch() {
  env -i HOME="$home" BEAKR_HOME="$home/.beakr" CLAUDE_CONFIG_DIR="$home/.claude" CODEX_HOME="$home/.codex" \
    BEAKR_NO_KEYRING=1 BEAKR_NO_UPDATE_CHECK=1 PATH="$home/bin:/usr/bin:/bin" TERM=xterm LANG=C.UTF-8 "$@"
}
terminal() { scratch tmux -S "$home/tmux" "$@"; }
# The shells save their history as they exit, so the first removal may find new files.
trap 'terminal kill-server 2>/dev/null || true; until rm -rf "$home" 2>/dev/null; do sleep 0.1; done' EXIT

# shows SHELL TEXT: waits for the text to be on the screen.
shows() {
  for _ in $(seq 300); do
    if terminal capture-pane -p -t "$1" | grep -qF -- "$2"; then return; fi
    sleep 0.1
  done
  echo "$1 did not show '$2':" >&2
  terminal capture-pane -p -t "$1" >&2
  return 1
}

# completes SHELL TYPED EXPECTED
completes() {
  terminal send-keys -t "$1" C-u "$2" Tab
  shows "$1" "$3"
}

# Without this folder fish starts to index every man page, in the background.
mkdir -p "$home/.local/share/fish/generated_completions"
for shell in bash zsh fish; do
  scratch beakr completions "$shell" --install --quiet
  terminal new-session -d -s "$shell" -x 200 -c "$home" "$shell -i"
  terminal send-keys -t "$shell" 'printf "%s\n" rea dy | tr -d "\n"' Enter
  shows "$shell" ready
  completes "$shell" 'beakr projects cr' 'beakr projects create'
  completes "$shell" 'beakr api projects list-projects --member-o' 'list-projects --member-only'
  completes "$shell" 'beakr labels ls --output comp' 'beakr labels ls --output compact'
  echo "Completion works in $shell."
done
