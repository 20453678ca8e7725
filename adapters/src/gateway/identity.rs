//! This device's Ed25519 key. It is kept, so that a remote Gateway has to approve it only once.

use std::path::Path;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::system::files;

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 10;

pub(super) struct Identity(Ed25519KeyPair);

impl Identity {
    /// Blocks. Of two processes that create the key at once, both end up with the same.
    pub(super) fn load_or_create(path: &Path) -> Result<Self> {
        if !path.exists() {
            create(path).map_err(|cause| files::failure("write", path, &cause))?;
        }
        let stored: Value =
            serde_json::from_str(&files::read_text(path, MAX_FILE_BYTES)?.unwrap_or_default())
                .unwrap_or_default();
        let seed = stored["ed25519Seed"]
            .as_str()
            .filter(|_| stored["version"] == FORMAT_VERSION)
            .and_then(|seed| BASE64_URL_SAFE_NO_PAD.decode(seed).ok());
        seed.and_then(|seed| Ed25519KeyPair::from_seed_unchecked(&seed).ok()).map(Self).ok_or_else(|| {
            Error::new(
                ErrorKind::Storage,
                format!("The device key in {} is damaged, or from a newer release.", path.display()),
            )
            .with_hint("Remove the file to get a new key, which a remote Gateway has to approve again.")
        })
    }

    pub(super) fn id(&self) -> String {
        hex::encode(Sha256::digest(self.0.public_key()))
    }

    pub(super) fn public_key(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0.public_key())
    }

    pub(super) fn sign(&self, text: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0.sign(text.as_bytes()))
    }
}

fn create(path: &Path) -> std::io::Result<()> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|cause| std::io::Error::other(cause.to_string()))?;
    let content =
        json!({"version": FORMAT_VERSION, "ed25519Seed": BASE64_URL_SAFE_NO_PAD.encode(seed)});
    files::create_once(path, content.to_string().as_bytes())
}
