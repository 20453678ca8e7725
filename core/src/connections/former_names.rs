//! A former name that `projection` still uses.

use std::sync::Arc;

use super::{ServerCatalog, Upstream};

impl Upstream {
    pub(crate) fn known_offer(&self) -> Option<Arc<ServerCatalog>> {
        self.known_catalog()
    }
}
