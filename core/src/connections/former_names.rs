//! Former names that `apps` and `projection` still use.

use std::sync::Arc;

use super::{CallListener, ServerCatalog, ToolRoute, Upstream};
use crate::{JsonObject, RawJson, Result};

pub(crate) type Target = ToolRoute;

impl ToolRoute {
    pub(crate) async fn own(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        Self::for_anyone(upstream, name).await
    }

    pub(crate) async fn named(upstream: Arc<Upstream>, name: &str) -> Result<Self> {
        Self::for_model(upstream, name).await
    }

    pub(crate) async fn call_attended(
        &self,
        arguments: JsonObject,
        listener: Option<Arc<dyn CallListener>>,
    ) -> Result<RawJson> {
        self.call_with_listener(arguments, listener).await
    }
}

impl Upstream {
    pub(crate) async fn offer(self: &Arc<Self>) -> Result<Arc<ServerCatalog>> {
        self.catalog().await
    }

    pub(crate) fn known_offer(&self) -> Option<Arc<ServerCatalog>> {
        self.known_catalog()
    }
}
