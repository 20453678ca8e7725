//! Where each client keeps its file on each system.

use std::path::PathBuf;

use crate::projection::Client;
use crate::testing::World;

async fn assert_file(world: &World, client: Client, expected: &str) {
    assert_eq!(
        world.mcp().file_of(client).await,
        Some(PathBuf::from(expected))
    );
}

#[tokio::test]
async fn on_windows_the_packaged_claude_desktop_has_a_file_of_its_own() {
    const USUAL: &str = "/roaming/Claude/claude_desktop_config.json";
    const PACKAGED: &str =
        "/local/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json";
    let world = World::default();
    world.host.set_variable("APPDATA", "/roaming");
    world.host.set_variable("LOCALAPPDATA", "/local");
    assert_file(&world, Client::Zed, "/roaming/Zed/settings.json").await;
    assert_file(&world, Client::Vscode, "/roaming/Code/User/mcp.json").await;
    assert_file(
        &world,
        Client::Opencode,
        "/home/user/.config/opencode/opencode.json",
    )
    .await;
    assert_file(&world, Client::ClaudeDesktop, USUAL).await;

    world
        .host
        .set_file("/local/Packages/Claude_x/Settings/settings.dat", "");
    assert_file(&world, Client::ClaudeDesktop, PACKAGED).await;
    world.host.set_file(USUAL, "{}");
    assert_file(&world, Client::ClaudeDesktop, USUAL).await;
    world.host.set_file(PACKAGED, "{}");
    assert_file(&world, Client::ClaudeDesktop, PACKAGED).await;
}

#[tokio::test]
async fn on_macos_zed_keeps_to_dot_config_and_an_older_cline_to_vscode() {
    let world = World::default();
    let cline = "/home/user/Library/Application Support/Code/User/globalStorage/\
                 saoudrizwan.claude-dev/settings/cline_mcp_settings.json";
    world.host.set_file(cline, "{}");
    world.host.set_variable("XDG_CONFIG_HOME", "/xdg");
    assert_file(&world, Client::Zed, "/home/user/.config/zed/settings.json").await;
    assert_file(&world, Client::Cline, cline).await;
}

#[tokio::test]
async fn the_file_that_the_client_reads_is_the_one_that_is_written() {
    let world = World::default();
    for (client, path) in [
        (
            Client::Opencode,
            "/home/user/.config/opencode/opencode.jsonc",
        ),
        (Client::Mcporter, "/home/user/.mcporter/mcporter.jsonc"),
    ] {
        world.host.set_file(path, "{}");
        assert_file(&world, client, path).await;
    }
}
