# Sourced by the test scripts. It installs Node and the pinned npm packages outside
# the checkout, and puts them on PATH.
# shellcheck shell=bash

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
export OPENCLAW_REF=${OPENCLAW_REF:-${XDG_CACHE_HOME:-$HOME/.cache}/openclaw-mcp-reference}
export PATH="$OPENCLAW_REF/node/bin:$OPENCLAW_REF/node_modules/.bin:$PATH"
export OPENCLAW_NO_AUTO_UPDATE=1 OPENCLAW_DISABLE_BONJOUR=1 DO_NOT_TRACK=1
# The last release. Later builds open what it stored, and run what was written against it.
export released_commit=4476710

has_recent_node() {
  node -e '
    const [major, minor] = process.versions.node.split(".").map(Number);
    const isRecent = major > 26 || (major === 26 && minor >= 1);
    process.exit(isRecent ? 0 : 1);
  ' 2>/dev/null
}

# OpenClaw needs Node 24.16 or 26.1, which few systems have yet.
install_node() {
  if has_recent_node; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "These tests need Node 26.1 or later." \
      "Install it, or install micromamba and they will fetch it." >&2
    return 1
  fi
  micromamba create -q -y -p "$OPENCLAW_REF/node" -c conda-forge 'nodejs=26' >&2
  hash -r
}

# install_packages PACKAGE_JSON DIRECTORY
# Does nothing if the directory was last installed from the same package.json.
install_packages() {
  local manifest=$1
  local directory=$2
  if cmp -s "$manifest" "$directory/installed.json"; then
    return
  fi
  mkdir -p "$directory"
  if ! [ "$manifest" -ef "$directory/package.json" ]; then
    cp "$manifest" "$directory/package.json"
  fi
  (
    cd "$directory" &&
      npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error >&2
  )
  cp "$manifest" "$directory/installed.json"
}

install_peers() {
  install_node
  install_packages "$repository/tests/interop/package.json" "$OPENCLAW_REF"
}

# Debian and Ubuntu only. Elsewhere, install the packages yourself.
install_system_packages() {
  local as_root=()
  if [ "$(id -u)" != 0 ]; then
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >&2
}

# run_tests DIRECTORY
run_tests() {
  local files=("$1"/*.test.mjs)
  # Node reports success for a pattern that matches no file.
  if ! [ -e "${files[0]}" ]; then
    echo "There are no tests in $1." >&2
    return 1
  fi
  node --test --test-concurrency=1 --test-force-exit --test-reporter=spec "${files[@]}"
}
