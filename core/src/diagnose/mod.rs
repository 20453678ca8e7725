//! The reports of `status` and `doctor`, and the overview of a settings page.

mod checks;
mod doctor;
mod drift;
mod finding;
mod gateway;
mod guards;
mod overview;
mod repair;
mod server_checks;
mod status;
mod transport;

pub use doctor::{DoctorOptions, DoctorReport, ServerHealth};
pub use finding::{Finding, Severity};
pub use overview::{Overview, OverviewRow};
pub use status::{ServerStatus, StatusReport};

#[cfg(test)]
mod tests;
