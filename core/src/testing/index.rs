//! An index in memory.

use std::collections::HashMap;

use async_trait::async_trait;

use crate::base::sync::Guarded;
use crate::ports::{IndexClient, IndexReply, NetworkSettings};
use crate::{Error, ErrorKind, Result};

/// It answers the URLs that a test has given it. Any other cannot be reached.
#[derive(Default)]
pub struct FakeIndex {
    replies: Guarded<HashMap<String, IndexReply>>,
}

impl FakeIndex {
    pub fn answer(&self, url: &str, status: u16, body: impl ToString) {
        let reply = IndexReply::new(status, body.to_string());
        self.replies.lock().insert(url.into(), reply);
    }
}

#[async_trait]
impl IndexClient for FakeIndex {
    async fn get(&self, url: &str, _: &NetworkSettings, max_bytes: usize) -> Result<IndexReply> {
        match self.replies.lock().get(url) {
            None => Err(Error::new(
                ErrorKind::Unavailable,
                format!("{url} is down."),
            )),
            Some(reply) if reply.body.len() > max_bytes => {
                Err(Error::new(ErrorKind::LimitExceeded, "It sent too much."))
            }
            Some(reply) => Ok(reply.clone()),
        }
    }
}

#[cfg(test)]
#[tokio::test]
async fn honours_the_index_contract() {
    let index = FakeIndex::default();
    index.answer("http://index.example/found", 200, "hello");
    index.answer("http://index.example/missing", 404, "no");
    super::contract::index_client(&index, "http://index.example", "http://down.example").await;
}
