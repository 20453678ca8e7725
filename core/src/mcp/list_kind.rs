//! The lists that a server can have.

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
        method: "tools/list",
        field: "tools",
        capability: "tools",
    };
    pub(crate) const PROMPTS: Self = Self {
        method: "prompts/list",
        field: "prompts",
        capability: "prompts",
    };
    pub(crate) const RESOURCES: Self = Self {
        method: "resources/list",
        field: "resources",
        capability: "resources",
    };
    pub(crate) const TEMPLATES: Self = Self {
        method: "resources/templates/list",
        field: "resourceTemplates",
        capability: "resources",
    };
    pub(crate) const BESIDES_TOOLS: [Self; 3] = [Self::PROMPTS, Self::RESOURCES, Self::TEMPLATES];
}
