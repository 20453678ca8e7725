# Sourced by the test scripts: installs Node and pinned npm packages outside the checkout, and puts them on PATH.
# shellcheck shell=bash

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
export OPENCLAW_REF=${OPENCLAW_REF:-${XDG_CACHE_HOME:-$HOME/.cache}/openclaw-mcp-reference}
export PATH="$OPENCLAW_REF/node/bin:$OPENCLAW_REF/node_modules/.bin:$PATH"
export OPENCLAW_NO_AUTO_UPDATE=1 OPENCLAW_DISABLE_BONJOUR=1 DO_NOT_TRACK=1

# OpenClaw needs Node 24.16 or 26.1, which few systems have yet.
install_node() {
  if node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 100 + b >= 2601 ? 0 : 1)' 2>/dev/null; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "These tests need Node 26.1 or later. Install it, or install micromamba and they will fetch it." >&2
    return 1
  fi
  micromamba create -q -y -p "$OPENCLAW_REF/node" -c conda-forge 'nodejs=26' >&2
  hash -r
}

# install_packages PACKAGE_JSON DIRECTORY
install_packages() {
  cmp -s "$1" "$2/installed.json" && return
  mkdir -p "$2"
  [ "$1" -ef "$2/package.json" ] || cp "$1" "$2/package.json"
  (cd "$2" && npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error >&2)
  cp "$1" "$2/installed.json"
}

install_peers() {
  install_node
  install_packages "$repository/tests/interop/package.json" "$OPENCLAW_REF"
}

# Debian and Ubuntu only. Elsewhere, install the packages yourself.
install_system_packages() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

# run_tests DIRECTORY
run_tests() {
  node --test --test-concurrency=1 --test-force-exit --test-reporter=spec "$1"/*.test.mjs
}
