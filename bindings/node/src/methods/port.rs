//! The methods of a hosted server's HTTP listener.

use crate::serving::{Listener, ListenerAddress};
use crate::table::table;

table!((listener: Listener, _) {
    /// What a client needs to connect.
    address() -> ListenerAddress {
        listener.address.clone()
    }

    /// Answers requests until the call is aborted or the server is closed.
    serve() -> () {
        listener.serve().await?
    }
});
