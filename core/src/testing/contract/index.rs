//! The contract of [`IndexClient`].

use crate::ErrorKind;
use crate::ports::{IndexClient, IndexReply, NetworkSettings};

/// Below `base`, `/found` answers `hello`, and `/missing` answers `no` with the status 404.
/// Nothing answers at `down`.
pub async fn index_client(client: &dyn IndexClient, base: &str, down: &str) {
    let network = NetworkSettings::default();
    let get = async |url: String, max_bytes| client.get(&url, &network, max_bytes).await;

    let found = get(format!("{base}/found"), 5).await.unwrap();
    assert_eq!(found, IndexReply::new(200, "hello"));
    let missing = get(format!("{base}/missing"), 5).await.unwrap();
    assert_eq!(missing, IndexReply::new(404, "no"));
    let too_large = get(format!("{base}/found"), 4).await.unwrap_err();
    assert_eq!(too_large.kind(), ErrorKind::LimitExceeded);
    let unreachable = get(down.into(), 5).await.unwrap_err();
    assert_eq!(unreachable.kind(), ErrorKind::Unavailable);
}
