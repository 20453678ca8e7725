# Sourced after peers.sh by the scripts that compile for another system. They need neither
# rustup's targets nor an SDK, since they build the standard library from its source.
# shellcheck shell=bash

# cross_cargo COMMAND TARGET [ARGUMENT...]
cross_cargo() {
  local command=$1
  local target=$2
  shift 2
  local version
  version=$(rustc --version | cut -d ' ' -f 2)
  local sources=$OPENCLAW_REF/rust-src-$version
  local library=$sources/lib/rustlib/src/rust/library
  if ! [ -d "$library" ]; then
    micromamba create -q -y -p "$sources" -c conda-forge --no-deps "rust-src=$version" >&2
  fi
  # Build scripts notice RUSTC_BOOTSTRAP, so in the usual directory everything would be built again.
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library \
    cargo "$command" --locked -Zbuild-std --target "$target" \
    --target-dir "${CARGO_TARGET_DIR:-target}/other-systems" "$@"
}

# type_check TARGET [ARGUMENT...]
# Runs clippy. That links nothing, so the C in our dependencies need not be compiled.
type_check() {
  local target=$1
  shift
  local stand_ins
  stand_ins=$(cd "$(dirname "${BASH_SOURCE[0]}")/stand-ins" && pwd)
  (
    export "CC_${target//-/_}=$stand_ins/cc"
    export "AR_${target//-/_}=$stand_ins/ar"
    export SDKROOT=$stand_ins
    # For Android, clippy asks for a `const` in `thread_local!` even where there is one.
    cross_cargo clippy "$target" "$@" -- -D warnings -A clippy::missing_const_for_thread_local
  )
}
