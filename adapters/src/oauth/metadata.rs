//! The two metadata documents of OAuth discovery, and where each may be published.
//!
//! OpenClaw checks the stored documents on every read, and one bad field fails its `status`.
//! So only the fields that either program uses are kept, and only with their standard types.

use openclaw_mcp_core::JsonObject;
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

const RESOURCE_PATH: &str = "/.well-known/oauth-protected-resource";
const OAUTH_PATH: &str = "/.well-known/oauth-authorization-server";
const OPENID_PATH: &str = "/.well-known/openid-configuration";

/// A field of the wrong type counts as absent.
fn field<T: DeserializeOwned>(fields: &JsonObject, name: &str) -> Option<T> {
    T::deserialize(fields.get(name)?).ok()
}

/// A field that holds a web address, as it is written.
fn url_field(fields: &JsonObject, name: &str) -> Option<String> {
    field::<String>(fields, name).filter(|text| web_url(text).is_some())
}

pub(super) fn web_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// The URL's path without a trailing slash. It is empty for a bare origin.
fn path_of(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

/// The URL's origin with another path.
pub(super) fn at_path(url: &Url, path: &str) -> Url {
    let mut moved = url.clone();
    moved.set_path(path);
    moved.set_query(None);
    moved.set_fragment(None);
    // These fail only for a URL without a host, which has no user either.
    let _ = moved.set_username("");
    let _ = moved.set_password(None);
    moved
}

/// An MCP server's metadata (RFC 9728).
#[derive(Serialize)]
pub(super) struct ResourceMetadata {
    /// The identifier as the server spells it, since a provider may compare it as text.
    pub resource: String,
    pub authorization_servers: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scopes_supported: Option<Vec<String>>,
}

impl ResourceMetadata {
    /// Where a server's metadata may be, if no challenge says.
    pub(super) fn urls(server_url: &Url) -> Vec<Url> {
        let path = path_of(server_url);
        let mut urls = vec![
            at_path(server_url, &format!("{RESOURCE_PATH}{path}")),
            at_path(server_url, &format!("{path}{RESOURCE_PATH}")),
            at_path(server_url, RESOURCE_PATH),
        ];
        urls.dedup();
        urls
    }

    /// `None` if the document names no resource. `source` is where it was fetched.
    pub(super) fn read(fields: &JsonObject, source: &Url) -> Option<Self> {
        let mut named: Vec<String> = Vec::new();
        // A draft of the standard had a single server.
        named.extend(field::<String>(fields, "authorization_server"));
        named.extend(field::<Vec<String>>(fields, "authorization_servers").unwrap_or_default());
        let mut authorization_servers = Vec::new();
        for name in named {
            if let Some(url) = absolute(name.trim(), source)
                && !authorization_servers.contains(&url)
            {
                authorization_servers.push(url);
            }
        }
        Some(Self {
            resource: url_field(fields, "resource")?,
            authorization_servers,
            scopes_supported: field(fields, "scopes_supported"),
        })
    }

    /// Whether the resource is the server's URL or one of its parents.
    pub(super) fn covers(&self, server_url: &Url) -> bool {
        let Some(resource) = web_url(&self.resource) else {
            return false;
        };
        let parent = format!("{}/", path_of(&resource));
        let own = format!("{}/", path_of(server_url));
        resource.origin() == server_url.origin()
            && resource.fragment().is_none()
            && own.starts_with(&parent)
    }
}

/// An absolute URL keeps its spelling, since issuers are compared as text.
fn absolute(name: &str, base: &Url) -> Option<String> {
    if name.is_empty() {
        return None;
    }
    if web_url(name).is_some() {
        return Some(name.into());
    }
    let joined = base.join(name).ok()?;
    web_url(joined.as_str()).map(Into::into)
}

/// A URL at which an authorization server's metadata may be.
pub(super) struct MetadataLocation {
    /// The issuer that the metadata should name.
    pub issuer: String,
    pub url: Url,
}

impl MetadataLocation {
    /// The locations for an authorization server that an MCP server has named.
    pub(super) fn of_named(name: &str) -> Vec<Self> {
        let Some(url) = web_url(name) else {
            return Vec::new();
        };
        // Some servers name the document in place of its issuer.
        for well_known in [OAUTH_PATH, OPENID_PATH] {
            if url.path().contains(well_known) {
                let issuer = name.replacen(well_known, "", 1);
                return vec![Self { issuer, url }];
            }
        }
        let mut locations = Self::standard(name, &url);
        if !path_of(&url).is_empty() {
            locations.push(Self {
                issuer: name.into(),
                url: at_path(&url, OAUTH_PATH),
            });
        }
        locations
    }

    /// The locations for an MCP server that names none, and so is its own (MCP 2025-03-26).
    pub(super) fn of_server(server_url: &Url) -> Vec<Self> {
        let mut locations = Vec::new();
        if !path_of(server_url).is_empty() {
            let issuer = at_path(server_url, server_url.path());
            locations.extend(Self::standard(issuer.as_str(), &issuer));
        }
        let origin = at_path(server_url, "/");
        locations.extend(Self::standard(origin.as_str(), &origin));
        locations
    }

    /// The locations of RFC 8414 and OpenID Connect, in the order that MCP prescribes.
    fn standard(issuer: &str, url: &Url) -> Vec<Self> {
        let path = path_of(url);
        let mut paths = vec![
            format!("{OAUTH_PATH}{path}"),
            format!("{OPENID_PATH}{path}"),
            format!("{path}{OPENID_PATH}"),
        ];
        paths.dedup();
        let location = |path: String| Self {
            issuer: issuer.into(),
            url: at_path(url, &path),
        };
        paths.into_iter().map(location).collect()
    }
}

/// An authorization server's metadata (RFC 8414).
#[derive(Default, Serialize)]
pub(super) struct ProviderMetadata {
    pub issuer: String,
    pub authorization_endpoint: String,
    pub token_endpoint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registration_endpoint: Option<String>,
    response_types_supported: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scopes_supported: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grant_types_supported: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_challenge_methods_supported: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_id_metadata_document_supported: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    authorization_response_iss_parameter_supported: Option<bool>,
}

impl ProviderMetadata {
    /// `None` if the document lacks an endpoint. One without an issuer gets the expected one.
    pub(super) fn read(fields: &JsonObject, expected_issuer: &str) -> Option<Self> {
        let list = |name| field::<Vec<String>>(fields, name);
        let flag = |name| field::<bool>(fields, name);
        let response_types = list("response_types_supported");
        Some(Self {
            issuer: field(fields, "issuer").unwrap_or_else(|| expected_issuer.into()),
            authorization_endpoint: url_field(fields, "authorization_endpoint")?,
            token_endpoint: url_field(fields, "token_endpoint")?,
            registration_endpoint: url_field(fields, "registration_endpoint"),
            response_types_supported: response_types.unwrap_or_else(|| vec!["code".into()]),
            scopes_supported: list("scopes_supported"),
            grant_types_supported: list("grant_types_supported"),
            token_endpoint_auth_methods_supported: list("token_endpoint_auth_methods_supported"),
            code_challenge_methods_supported: list("code_challenge_methods_supported"),
            client_id_metadata_document_supported: flag("client_id_metadata_document_supported"),
            authorization_response_iss_parameter_supported: flag(
                "authorization_response_iss_parameter_supported",
            ),
        })
    }

    /// The endpoints that MCP 2025-03-26 and OpenClaw assume of a provider without metadata.
    pub(super) fn assumed(issuer: &str, url: &Url) -> Self {
        Self {
            issuer: issuer.into(),
            authorization_endpoint: at_path(url, "/authorize").into(),
            token_endpoint: at_path(url, "/token").into(),
            registration_endpoint: Some(at_path(url, "/register").into()),
            response_types_supported: vec!["code".into()],
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use openclaw_mcp_core::testing::object;
    use serde_json::json;

    use super::*;

    fn url(text: &str) -> Url {
        Url::parse(text).unwrap()
    }

    #[test]
    fn a_resource_covers_its_own_url_and_those_below_it() {
        let server = url("https://a.example/team/mcp?key=1");
        let cases = [
            ("https://a.example", true),
            ("https://a.example/team/", true),
            ("https://a.example/team/mcp", true),
            ("https://a.example/tea", false),
            ("https://a.example/team/mcp/more", false),
            ("https://a.example/team#part", false),
            ("http://a.example/team/mcp", false),
            ("https://b.example/team/mcp", false),
        ];
        for (resource, expected) in cases {
            let fields = object(json!({"resource": resource}));
            let metadata = ResourceMetadata::read(&fields, &server).unwrap();
            assert_eq!(metadata.covers(&server), expected, "{resource}");
        }
    }

    #[test]
    fn a_named_document_stands_for_its_issuer() {
        for document in [
            "https://id.example/.well-known/oauth-authorization-server/tenant",
            "https://id.example/tenant/.well-known/openid-configuration",
        ] {
            let locations = MetadataLocation::of_named(document);
            assert_eq!(locations.len(), 1);
            assert_eq!(locations[0].url.as_str(), document);
            assert_eq!(locations[0].issuer, "https://id.example/tenant");
        }
    }

    #[test]
    fn fields_that_openclaw_would_reject_are_left_out() {
        let fields = object(json!({
            "authorization_endpoint": "https://id.example/authorize",
            "token_endpoint": "https://id.example/token",
            "registration_endpoint": "",
            "scopes_supported": "read write",
            "service_documentation": "see the wiki",
            "grant_types_supported": null,
        }));
        let metadata = ProviderMetadata::read(&fields, "https://id.example").unwrap();
        let expected = json!({
            "issuer": "https://id.example",
            "authorization_endpoint": "https://id.example/authorize",
            "token_endpoint": "https://id.example/token",
            "response_types_supported": ["code"],
        });
        assert_eq!(json!(metadata), expected);
    }
}
