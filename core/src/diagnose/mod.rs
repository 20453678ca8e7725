//! The status, doctor and probe reports.

mod checks;
mod doctor;
mod finding;
mod probe;
mod repair;
mod status;

pub use doctor::{DoctorOptions, DoctorReport, ServerHealth};
pub use finding::{Finding, Severity};
pub use probe::{ListChanged, ProbeReport, ProbedServer, ToolSummary};
pub use status::{ServerStatus, StatusReport};

#[cfg(test)]
mod tests;
