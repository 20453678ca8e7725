//! A digest of several texts, for keys that must not give those texts away.

use std::path::Path;

use sha2::{Digest, Sha256};

/// Each part is hashed with its length, so that no two lists of parts run into the same bytes.
#[derive(Default)]
pub(crate) struct PartsDigest(Sha256);

impl PartsDigest {
    pub(crate) fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.update((part.len() as u64).to_le_bytes());
        self.0.update(part);
    }

    /// Adds a part under a name, which tells it from parts of another meaning.
    pub(crate) fn add_named(&mut self, name: &str, part: impl AsRef<[u8]>) {
        self.add(name);
        self.add(part);
    }

    /// Adds a path under a name, if there is one.
    pub(crate) fn add_path(&mut self, name: &str, path: Option<&Path>) {
        if let Some(path) = path {
            self.add_named(name, path.as_os_str().as_encoded_bytes());
        }
    }

    /// 64 hex digits.
    pub(crate) fn finish(self) -> String {
        hex::encode(self.0.finalize())
    }
}
