//! Finding a provider whose metadata is untidy, missing or wrong.

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::provider::{PROVIDER_METADATA, RESOURCE_METADATA};
use super::*;

#[test]
fn the_provider_is_stored_as_the_server_spells_it() {
    let provider = Provider::start();
    let home = home_for(&provider);
    let named = provider.url("/tenant/");
    provider.state().resource_metadata["authorization_servers"] = json!([named]);
    log_in(&home, &provider, &[]);

    // OpenClaw compares this with what the server names, as text, before it refreshes.
    assert_eq!(record(&home)["tokensAuthorizationServerUrl"], named);
}

#[test]
fn a_provider_is_found_at_each_well_known_path() {
    for path in [
        "/.well-known/openid-configuration/tenant",
        "/tenant/.well-known/openid-configuration",
        "/.well-known/oauth-authorization-server",
    ] {
        let provider = Provider::start();
        let mut metadata = provider.state().metadata.clone();
        metadata["authorization_endpoint"] = provider.url("/found").into();
        provider.answer_first(move |request| match request.path.as_str() {
            PROVIDER_METADATA => Some("<html>A web app</html>".into_response()),
            found if found == path => Some(format!("\u{feff}{metadata}").into_response()),
            _ => None,
        });
        let url = begin(&home_for(&provider), &[]);
        assert!(url.starts_with(&provider.url("/found?")), "{path}");
    }
}

#[test]
fn metadata_with_the_right_issuer_wins_over_an_earlier_one() {
    let provider = Provider::start();
    let right = provider.state().metadata.clone();
    provider.state().metadata["issuer"] = provider.origin.clone().into();
    provider.answer_first(move |request| {
        let is_openid = request.path == "/tenant/.well-known/openid-configuration";
        is_openid.then(|| Json(&right).into_response())
    });
    log_in(&home_for(&provider), &provider, &[]);
}

#[test]
fn a_server_without_any_metadata_is_its_own_provider() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.answer_first(|request| {
        let is_metadata = request.path.contains("/.well-known/");
        is_metadata.then(|| StatusCode::NOT_FOUND.into_response())
    });
    log_in(&home, &provider, &[]);
    call_after_refresh(&home, &provider);

    // OpenClaw takes the resource for its own refreshes from here.
    let metadata = &record(&home)["discoveryState"]["resourceMetadata"];
    for request in provider.requests_to("/token") {
        assert_eq!(request.params["resource"], metadata["resource"]);
    }
}

#[test]
fn wrong_or_unavailable_metadata_stops_the_login() {
    let provider = Provider::start();
    let home = home_for(&provider);
    provider.state().resource_metadata["resource"] = provider.url("/other").into();
    home.run(&["login", "s"]).fails_with("for another resource");

    provider.answer_first(|request| {
        let is_metadata = request.path == RESOURCE_METADATA;
        is_metadata.then(|| StatusCode::SERVICE_UNAVAILABLE.into_response())
    });
    home.run(&["login", "s"]).fails_with("503");

    provider.answer_first(|request| {
        let is_metadata = request.path == RESOURCE_METADATA;
        is_metadata.then(|| " ".repeat((1 << 20) + 1).into_response())
    });
    home.run(&["login", "s"]).fails_with("limit of 1 MiB");
    assert!(provider.requests_to("/register").is_empty());
}
