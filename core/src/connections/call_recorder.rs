//! Records each tool call when it ends, without its arguments or its result.

use memchr::memmem;

use super::{Context, ToolRoute};
use crate::ports::ActivityRecord;
use crate::{Error, ErrorKind, RawJson, RawObject};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Ok,
    ToolError,
    InputRequired,
    Error,
    Timeout,
    Cancelled,
}

impl Outcome {
    pub(crate) fn of_result(result: &RawJson) -> Self {
        // Most results are plain successes, and a large one should not be parsed to learn that.
        if !may_be_no_success(result.as_str()) {
            return Self::Ok;
        }
        let Some(fields) = result.parse::<RawObject>() else {
            return Self::Ok;
        };
        if fields.get("isError") == Some(true) {
            Self::ToolError
        } else if fields.get("resultType") == Some("input_required") {
            Self::InputRequired
        } else {
            Self::Ok
        }
    }

    pub(crate) fn of_error(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Timeout => Self::Timeout,
            ErrorKind::Cancelled => Self::Cancelled,
            _ => Self::Error,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::ToolError => "tool-error",
            Self::InputRequired => "input-required",
            Self::Error => "error",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
        }
    }
}

fn may_be_no_success(json: &str) -> bool {
    const KEY: &str = "\"isError\"";
    let is_true = |start: usize| {
        let rest = &json[start + KEY.len()..];
        let value = rest.trim_start_matches([':', ' ', '\t', '\r', '\n']);
        value.starts_with("true")
    };
    memmem::find_iter(json.as_bytes(), KEY).any(is_true)
        || memmem::find(json.as_bytes(), b"\"input_required\"").is_some()
}

type Report<'a> = Box<dyn FnOnce(&ActivityRecord, Outcome) + Send + Sync + 'a>;

/// Records a call when it is dropped, so that a cancelled call is recorded too.
pub(crate) struct CallRecorder<'a> {
    context: &'a Context,
    record: ActivityRecord,
    outcome: Outcome,
    report: Option<Report<'a>>,
}

impl<'a> CallRecorder<'a> {
    pub(crate) fn start(context: &'a Context, client: &str, tool: &str) -> Self {
        Self {
            context,
            record: ActivityRecord {
                time_ms: context.now(),
                client: client.into(),
                tool: tool.into(),
                ..ActivityRecord::default()
            },
            outcome: Outcome::Cancelled,
            report: None,
        }
    }

    /// Has the finished record shown to someone besides the store.
    pub(crate) fn report_to(
        &mut self,
        report: impl FnOnce(&ActivityRecord, Outcome) + Send + Sync + 'a,
    ) {
        self.report = Some(Box::new(report));
    }

    pub(crate) fn set_server(&mut self, server: &str) {
        self.record.server = Some(server.into());
    }

    pub(crate) fn set_route(&mut self, route: &ToolRoute) {
        self.set_server(&route.upstream.server().name);
        self.record.tool.clone_from(&route.tool.name);
    }

    pub(crate) fn finish(mut self, outcome: Outcome) {
        self.outcome = outcome;
    }
}

impl Drop for CallRecorder<'_> {
    fn drop(&mut self) {
        let mut record = std::mem::take(&mut self.record);
        record.duration_ms = self.context.now().saturating_sub(record.time_ms);
        record.outcome = self.outcome.name().into();
        if let Some(report) = self.report.take() {
            report(&record, self.outcome);
        }
        self.context.ports.record_activity(record);
    }
}

#[cfg(test)]
#[test]
fn only_the_results_own_fields_decide_its_outcome() {
    let outcome = |json| Outcome::of_result(&serde_json::from_str(json).unwrap());
    assert_eq!(outcome(r#"{"isError": false}"#), Outcome::Ok);
    assert_eq!(outcome(r#"{"a": {"isError": true}}"#), Outcome::Ok);
    assert_eq!(outcome("{\"isError\"\n:\ttrue}"), Outcome::ToolError);
    assert_eq!(
        outcome(r#"{"resultType": "input_required"}"#),
        Outcome::InputRequired
    );
}
