//! How a port tells core of a change, so that core need not keep looking.

use std::pin::Pin;

/// Completes at the first change after it was made, also if it is polled only later.
///
/// It may complete without a change. Dropping it ends the watch.
pub type NextChange = Pin<Box<dyn Future<Output = ()> + Send>>;
