//! What a settings page shows and does. No secret is in any of it.

mod editor;
mod overview;
mod publish;

pub use editor::SectionText;
pub use overview::{Overview, OverviewRow, Snippet};
pub use publish::Publication;

#[cfg(test)]
mod tests;
