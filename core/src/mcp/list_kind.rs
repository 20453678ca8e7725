//! The lists that a server can have.

use super::method;

/// What a server can list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ListKind {
    pub method: &'static str,
    /// The field of the result that holds the items.
    pub field: &'static str,
    /// The capability that a server declares for it.
    pub capability: &'static str,
}

impl ListKind {
    pub(crate) const TOOLS: Self = Self {
        method: method::LIST_TOOLS,
        field: "tools",
        capability: "tools",
    };
    pub(crate) const PROMPTS: Self = Self {
        method: method::LIST_PROMPTS,
        field: "prompts",
        capability: "prompts",
    };
    pub(crate) const RESOURCES: Self = Self {
        method: method::LIST_RESOURCES,
        field: "resources",
        capability: "resources",
    };
    pub(crate) const TEMPLATES: Self = Self {
        method: method::LIST_TEMPLATES,
        field: "resourceTemplates",
        capability: "resources",
    };
    pub(crate) const BESIDES_TOOLS: [Self; 3] = [Self::PROMPTS, Self::RESOURCES, Self::TEMPLATES];
}
