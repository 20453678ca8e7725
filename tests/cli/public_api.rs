//! The CLI is a caller like any other: it uses nothing that `cargo doc` hides.
//!
//! Each library hides one module, `internal`, and the CLI never names it.

use std::fs;
use std::path::{Path, PathBuf};

/// The Rust files under a directory of the repository.
fn rust_files(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(directory);
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

/// The file's lines without indentation, and without those that are only a comment.
fn code_lines(file: &Path) -> Vec<String> {
    fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(|line| line.trim().to_owned())
        .filter(|line| !line.starts_with("//"))
        .collect()
}

#[test]
fn each_library_hides_its_internal_module_and_nothing_else() {
    for library in ["core/src", "adapters/src"] {
        let mut hidden_items = Vec::new();
        for file in rust_files(library) {
            for pair in code_lines(&file).windows(2) {
                if pair[0].contains("doc(hidden)") {
                    hidden_items.push(pair[1].clone());
                }
            }
        }
        assert_eq!(hidden_items, ["pub mod internal {"], "in {library}");
    }
}

#[test]
fn the_cli_names_no_internal_module() {
    let files = rust_files("cli");
    assert!(files.iter().any(|file| file.ends_with("cli/main.rs")));
    for file in files {
        for line in code_lines(&file) {
            let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
            let is_hidden = words.any(|word| word == "internal");
            assert!(!is_hidden, "{}: {line}", file.display());
        }
    }
}
