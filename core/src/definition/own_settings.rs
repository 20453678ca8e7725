//! The settings of a server that only we know. OpenClaw keeps them, and ignores them.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ServerDefinition;
use crate::{Error, ErrorKind, Result};

/// The key of an entry that holds all of our own settings.
pub(crate) const OWN_SETTINGS_KEY: &str = "openclawMcp";

impl ServerDefinition {
    /// One of our own settings.
    ///
    /// A value of the wrong shape is an error, because a restriction may be meant by it.
    pub(crate) fn own_setting<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let settings = match self.0.get(OWN_SETTINGS_KEY) {
            None => return Ok(None),
            Some(Value::Object(settings)) => settings,
            Some(_) => {
                let message = format!("{OWN_SETTINGS_KEY} must be an object.");
                return Err(Error::new(ErrorKind::InvalidConfig, message));
            }
        };
        let Some(value) = settings.get(key) else {
            return Ok(None);
        };
        T::deserialize(value).map(Some).map_err(|cause| {
            let message = format!("{OWN_SETTINGS_KEY}.{key} is not valid: {cause}.");
            Error::new(ErrorKind::InvalidConfig, message)
        })
    }

    /// Sets one of our own settings, or removes it. The last one takes the whole key with it.
    pub(crate) fn set_own_setting(&mut self, key: &str, value: Option<Value>) {
        self.set_in_block(OWN_SETTINGS_KEY, key, value);
    }
}
