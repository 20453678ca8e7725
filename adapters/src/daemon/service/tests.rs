//! Each manager, against a stand-in for its program.

use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;
use crate::daemon::platform::user_id;

const ODD_PATH: &str = r#"/a b/100% "$x" <&>\"#;

/// The stand-in is `true` or `false`.
fn service(home: &TempDir, manager: impl Manager + 'static, stand_in: &str) -> Service {
    let program = home.path().join(manager.program());
    symlink(which::which(stand_in).unwrap(), program).unwrap();
    Service {
        manager: Box::new(manager),
        search_path: Some(home.path().into()),
    }
}

fn command() -> Vec<OsString> {
    vec!["/bin/our program".into(), ODD_PATH.into()]
}

fn lines(steps: Vec<Step>) -> Vec<String> {
    steps.iter().map(|step| step.arguments.join(" ")).collect()
}

#[tokio::test]
async fn systemd_gets_each_word_as_it_is() {
    let home = TempDir::new().unwrap();
    let service = service(&home, systemd::Systemd::new("n", home.path()), "true");
    service.register(&command()).await.unwrap();
    let unit = fs::read_to_string(home.path().join("systemd/user/n.service")).unwrap();
    let expected = r#"ExecStart="/bin/our program" "/a b/100%% \"$$x\" <&>\\""#;
    assert!(unit.lines().any(|line| line == expected), "{unit}");

    let refusal = service.register(&["a\nExecStartPre=b".into()]).await;
    assert_eq!(refusal.unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[tokio::test]
async fn a_launch_agent_is_written_loaded_and_removed() {
    let home = TempDir::new().unwrap();
    let agent = launchd::Launchd::new("n".into(), home.path());
    let service = service(&home, agent, "true");
    service.register(&command()).await.unwrap();
    let file = home.path().join("Library/LaunchAgents/n.plist");
    let plist = fs::read_to_string(&file).unwrap();
    assert!(plist.contains(r#"<string>/a b/100% "$x" &lt;&amp;&gt;\</string>"#));
    let domain = format!("gui/{}", user_id());
    assert_eq!(
        lines(service.manager.registering()),
        [
            format!("bootout {domain}/n"),
            format!("enable {domain}/n"),
            format!("bootstrap {domain} {}", file.display()),
        ]
    );

    service.remove().await.unwrap();
    assert!(!file.exists());
}

#[tokio::test]
async fn a_logon_task_is_utf_16_with_quoted_words() {
    let home = TempDir::new().unwrap();
    let address = Address {
        directory: home.path().into(),
        id: "id".into(),
    };
    let service = service(
        &home,
        logon_task::LogonTask::new("n".into(), &address),
        "true",
    );
    let command = [r"C:\a & b\x.exe".into(), r"D:\".into()];
    service.register(&command).await.unwrap();
    let bytes = fs::read(service.file()).unwrap();
    let (text, encoding, _) = encoding_rs::UTF_8.decode(&bytes);
    assert_eq!(encoding, encoding_rs::UTF_16LE);
    assert!(text.contains(r#" "C:\a &amp; b\x.exe" "D:\\"</Arguments>"#));
}

#[tokio::test]
async fn a_refused_service_leaves_no_file() {
    let home = TempDir::new().unwrap();
    let agent = launchd::Launchd::new("n".into(), home.path());
    let service = service(&home, agent, "false");
    let refusal = service.register(&command()).await.unwrap_err();
    assert!(refusal.message().contains("bootstrap"), "{refusal}");
    assert!(!service.is_installed());
}

#[tokio::test]
async fn a_step_is_repeated_while_the_manager_is_busy() {
    let home = TempDir::new().unwrap();
    let log = home.path().join("runs");
    let busy_twice = r#"echo run >> "$0"; [ $(wc -l < "$0") -gt 2 ] || exit 5"#;
    let step = || Step::required(&["-c", busy_twice, log.to_str().unwrap()]);
    let shell = Path::new("/bin/sh");

    run(shell, &step().repeated_on(&[37])).await.unwrap_err();
    run(shell, &step().repeated_on(&[5])).await.unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap().lines().count(), 3);
}
