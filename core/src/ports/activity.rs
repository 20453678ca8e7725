//! Where tool calls and the output of servers are recorded.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize, Serializer};

use super::Ports;
use crate::Result;
use crate::base::text::{excerpt, timestamp};

const MAX_NAME_CHARACTERS: usize = 128;
const MAX_LINE_CHARACTERS: usize = 1000;
/// How long a daemon that hangs may hold up the writing or reading of records.
const DAEMON_TIMEOUT: Duration = Duration::from_secs(3);

/// A tool call that has ended, or a decision on one. It has no arguments and no result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ActivityRecord {
    /// When it began, in milliseconds since 1970. In JSON it is `time`, in RFC 3339.
    #[serde(rename = "time", serialize_with = "as_timestamp")]
    #[cfg_attr(feature = "typescript", ts(rename = "time", as = "String"))]
    pub time_ms: u64,
    /// The client's name.
    pub client: String,
    /// The server, unless the tool is unknown.
    pub server: Option<String>,
    /// The server's own name for the tool.
    pub tool: String,
    /// How long the call took.
    pub duration_ms: u64,
    /// One of the outcomes of a [`crate::CallRecord`], or `approval` for a decision.
    pub outcome: String,
    /// What was decided about a call that needed approval, such as `allowed` or `denied`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub approval: Option<String>,
    /// Who decided that.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub decided_by: Option<String>,
}

impl ActivityRecord {
    /// The record of a decision on a call that needed approval.
    pub fn decision(
        time_ms: u64,
        client: &str,
        server: &str,
        tool: &str,
        approval: &str,
        decided_by: Option<&str>,
    ) -> Self {
        Self {
            time_ms,
            client: client.into(),
            server: Some(server.into()),
            tool: tool.into(),
            duration_ms: 0,
            outcome: "approval".into(),
            approval: Some(approval.into()),
            decided_by: decided_by.map(String::from),
        }
    }

    /// Cuts the names that a client or a server has chosen, so that a record has a bounded size.
    fn shorten_names(&mut self) {
        let names = [&mut self.client, &mut self.tool];
        for name in names.into_iter().chain(&mut self.decided_by) {
            if name.len() > MAX_NAME_CHARACTERS {
                *name = excerpt(name, MAX_NAME_CHARACTERS);
            }
        }
    }
}

/// Which records to read. The default is all of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct ActivityQuery {
    /// Only those of this server.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub server: Option<String>,
    /// Only those from this time on, in milliseconds since 1970.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub since_ms: Option<u64>,
}

/// Takes a server's secrets out of a text.
pub(crate) type Redactor = Arc<dyn Fn(&str) -> String + Send + Sync>;

/// A line that a server has just printed. Its text can be read only in redacted form.
#[non_exhaustive]
pub struct PrintedLine {
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// When it was printed, in milliseconds since 1970.
    pub time_ms: u64,
    pub(crate) text: String,
    pub(crate) redactor: Redactor,
}

impl PrintedLine {
    /// The text without secrets, and cut to a bounded length.
    ///
    /// Finding secrets takes time, so a store does this off the path of calls, and only for the
    /// lines that it keeps.
    pub fn redacted(&self) -> String {
        // Cutting comes last, since the start of a secret would no longer be found.
        excerpt((self.redactor)(&self.text).trim_end(), MAX_LINE_CHARACTERS)
    }
}

/// A line of a server's log.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LogLine {
    /// Above 0, and higher for a line that was stored later.
    pub id: u64,
    /// When it was printed, in milliseconds since 1970. In JSON it is `time`, in RFC 3339.
    #[serde(rename = "time", serialize_with = "as_timestamp")]
    #[cfg_attr(feature = "typescript", ts(rename = "time", as = "String"))]
    pub time_ms: u64,
    /// The server's key in `mcp.servers`.
    pub server: String,
    /// What the server printed, without secrets.
    pub text: String,
}

/// Which lines to read. The default is all of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
#[cfg_attr(feature = "uniffi", derive(uniffi::Record))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(optional_fields))]
pub struct LogQuery {
    /// Only those of this server.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub server: Option<String>,
    /// Only those that were stored after the line with this id.
    #[cfg_attr(feature = "uniffi", uniffi(default))]
    pub after_id: Option<u64>,
}

/// Keeps the latest records and lines, up to limits of its own. It reports its failures to write.
///
/// Adding returns at once. What was added can be read by the end of [`Self::flush`].
#[async_trait]
pub trait ActivityStore: Send + Sync {
    /// Adds a record.
    fn add_record(&self, record: ActivityRecord);

    /// Adds a line to its server's log.
    fn add_line(&self, line: PrintedLine);

    /// The records that match, by their time. Reading creates nothing.
    async fn records(&self, query: &ActivityQuery) -> Result<Vec<ActivityRecord>>;

    /// The lines that match, by their ids. Reading creates nothing.
    async fn lines(&self, query: &LogQuery) -> Result<Vec<LogLine>>;

    /// Waits, for a bounded time, until all that was added is written or given up.
    async fn flush(&self);

    /// Takes back the records that still wait to be written.
    fn take_waiting_records(&self) -> Vec<ActivityRecord> {
        Vec::new()
    }

    /// Whether the store's latest write has failed. If so, it looks again soon.
    fn is_failing(&self) -> bool {
        false
    }
}

impl Ports {
    /// Adds a record, if there is a store for it. It never waits.
    pub(crate) fn record_activity(&self, mut record: ActivityRecord) {
        if let Some(store) = &self.activity {
            record.shorten_names();
            store.add_record(record);
        }
    }

    /// Waits until the catalogs, records and lines so far are written or given up.
    pub(crate) async fn flush_records(&self) {
        let catalogs = async {
            if let Some(store) = &self.catalogs {
                store.flush().await;
            }
        };
        let activity = async {
            if let Some(store) = &self.activity {
                self.leave_records_to_daemon(&**store).await;
                store.flush().await;
            }
        };
        tokio::join!(catalogs, activity);
    }

    /// A daemon writes them later, so a short command can end without waiting for the disk.
    async fn leave_records_to_daemon(&self, store: &dyn ActivityStore) {
        let Some(daemon) = &self.daemon else {
            return;
        };
        let records = store.take_waiting_records();
        if records.is_empty() {
            return;
        }
        let offering = daemon.offer_records(records.clone());
        if self.clock.timeout(DAEMON_TIMEOUT, offering).await != Some(true) {
            for record in records {
                store.add_record(record);
            }
        }
    }

    /// Waits until a daemon has written the records that commands have left to it.
    pub(crate) async fn flush_daemons_records(&self) {
        if let Some(daemon) = &self.daemon {
            self.clock
                .timeout(DAEMON_TIMEOUT, daemon.flush_records())
                .await;
        }
    }
}

fn as_timestamp<S: Serializer>(time_ms: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&timestamp(*time_ms))
}
