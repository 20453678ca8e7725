//! Has the linker put the code of everyday jobs side by side.
//!
//! Linux maps a program in blocks of 64 KiB. Scattered code makes each process map most of it.

use std::env;
use std::path::Path;

const SCRIPT: &str = "cli/code-order.ld";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-changed={SCRIPT}");
    let is_linux_release =
        variable("PROFILE") == "release" && variable("TARGET") == "x86_64-unknown-linux-gnu";
    // Not every linker reads such a script. Mold and gold do not.
    let has_own_linker_settings = !variable("RUSTC_LINKER").is_empty()
        || variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if is_linux_release && !has_own_linker_settings {
        let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join(SCRIPT);
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
}
