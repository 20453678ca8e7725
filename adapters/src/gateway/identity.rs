//! This device's Ed25519 key. It is kept, so that a remote Gateway has to approve it only once.

use std::io;
use std::path::Path;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openclaw_mcp_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::system::files;

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 10;

/// The content of `device.json`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyFile {
    version: u32,
    /// 32 bytes in unpadded base64url.
    ed25519_seed: String,
}

pub(super) struct Identity {
    key: Ed25519KeyPair,
}

impl Identity {
    /// Blocks. If two processes create the key at once, both end up with the same key.
    pub(super) fn load_or_create(path: &Path) -> Result<Self> {
        if !path.exists() {
            create(path).map_err(|cause| files::failure("write", path, &cause))?;
        }
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        match text.as_deref().and_then(decode) {
            Some(key) => Ok(Self { key }),
            None => Err(damaged(path)),
        }
    }

    pub(super) fn id(&self) -> String {
        hex::encode(Sha256::digest(self.key.public_key()))
    }

    pub(super) fn public_key(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.key.public_key())
    }

    pub(super) fn sign(&self, text: &str) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.key.sign(text.as_bytes()))
    }
}

fn decode(text: &str) -> Option<Ed25519KeyPair> {
    let file: KeyFile = serde_json::from_str(text).ok()?;
    if file.version != FORMAT_VERSION {
        return None;
    }
    let seed = BASE64_URL_SAFE_NO_PAD.decode(file.ed25519_seed).ok()?;
    Ed25519KeyPair::from_seed_unchecked(&seed).ok()
}

fn damaged(path: &Path) -> Error {
    let path = path.display();
    let message = format!("The device key in {path} is damaged, or from a newer release.");
    Error::new(ErrorKind::Storage, message)
        .with_hint("Remove the file to get a new key, which a remote Gateway has to approve again.")
}

fn create(path: &Path) -> io::Result<()> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|cause| io::Error::other(cause.to_string()))?;
    let file = KeyFile {
        version: FORMAT_VERSION,
        ed25519_seed: BASE64_URL_SAFE_NO_PAD.encode(seed),
    };
    files::create_once(path, &serde_json::to_vec(&file)?)
}
