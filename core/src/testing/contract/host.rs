//! The contract of [`Host`].

use std::path::Path;

use crate::ErrorKind;
use crate::ports::{Host, PathKind};

/// The variable that the host under test must have, with the value `set`.
pub const HOST_VARIABLE: &str = "OPENCLAW_MCP_CONTRACT";

/// `scratch` is a directory that holds only the executable `bin/program`.
pub async fn host(host: &dyn Host, scratch: &Path) {
    variables(host);
    reading_and_writing(host, &scratch.join("files")).await;
    revising(host, &scratch.join("revised.json")).await;
    racing_revisions(host, &scratch.join("private/.env")).await;
    directories(host, &scratch.join("tree")).await;
    executables(host, scratch).await;
    real_paths_and_starts(host, &scratch.join("script")).await;
}

fn variables(host: &dyn Host) {
    assert_eq!(host.variable(HOST_VARIABLE).as_deref(), Some("set"));
    assert_eq!(host.variable("OPENCLAW_MCP_NEVER_SET"), None);
    let inherited = host.inherited_variables();
    assert!(inherited.iter().any(|(name, _)| name == "PATH"));
    assert!(inherited.iter().all(|(name, _)| name != HOST_VARIABLE));
}

async fn reading_and_writing(host: &dyn Host, directory: &Path) {
    let file = directory.join("new/a.txt");
    assert_eq!(host.read_text(&file, 100).await.unwrap(), None);

    host.write_private(&file, "\u{feff}é\r\n").await.unwrap();
    assert_eq!(host.read_text(&file, 7).await.unwrap().unwrap(), "é\r\n");
    let past_limit = host.read_text(&file, 6).await.unwrap_err();
    assert_eq!(past_limit.kind(), ErrorKind::LimitExceeded);

    let unreadable = host.read_text(directory, 100).await.unwrap_err();
    assert_eq!(unreadable.kind(), ErrorKind::Storage);
    let unwritable = host.write_private(directory, "x").await.unwrap_err();
    assert_eq!(unwritable.kind(), ErrorKind::Storage);

    host.remove_file(&file).await.unwrap();
    assert_eq!(host.path_kind(&file).await, PathKind::Missing);
    assert_eq!(
        host.remove_file(&file).await.unwrap_err().kind(),
        ErrorKind::Storage
    );
}

async fn real_paths_and_starts(host: &dyn Host, file: &Path) {
    assert_eq!(host.real_path(file).await.unwrap(), None);
    assert_eq!(host.read_start(file, 2).await, b"");

    host.write_private(file, "#!/bin/sh").await.unwrap();
    let real = host.real_path(file).await.unwrap().unwrap();
    assert_eq!(host.read_start(&real, 2).await, b"#!");
}

async fn revising(host: &dyn Host, file: &Path) {
    let text_of = async |path: &Path| host.read_text(path, 100).await.unwrap();
    let backup = file.with_added_extension("bak");

    let vanished = host.revise(file, Some("old"), "new").await.unwrap_err();
    assert_eq!(vanished.kind(), ErrorKind::Conflict);
    host.revise(file, None, "first").await.unwrap();
    assert_eq!(text_of(&backup).await, None);

    for stale in [None, Some("other")] {
        let refused = host.revise(file, stale, "lost").await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::Conflict);
        assert_eq!(text_of(file).await.unwrap(), "first");
    }

    host.write_private(file, "\u{feff}second").await.unwrap();
    host.revise(file, Some("second"), "third").await.unwrap();
    assert_eq!(text_of(file).await.unwrap(), "third");
    assert_eq!(text_of(&backup).await.unwrap(), "second");
    let without_room_for_mark = host.read_text(file, "third".len() as u64).await;
    assert!(
        without_room_for_mark.is_err(),
        "the byte-order mark is kept"
    );
}

async fn racing_revisions(host: &dyn Host, file: &Path) {
    host.revise_private(file, None, "old").await.unwrap();
    let texts = ["a", "b", "c", "d", "e", "f"];
    let writes = texts.map(|text| host.revise_private(file, Some("old"), text));
    let outcomes = futures::future::join_all(writes).await;
    let winners: Vec<usize> = (0..texts.len()).filter(|&n| outcomes[n].is_ok()).collect();
    assert_eq!(winners.len(), 1, "only one writer replaces the same text");
    let text = host.read_text(file, 100).await.unwrap().unwrap();
    assert_eq!(text, texts[winners[0]]);
    let files = host.list_directory(file.parent().unwrap()).await;
    assert_eq!(files, [file], "neither a backup nor a lock stays");
}

async fn directories(host: &dyn Host, directory: &Path) {
    assert!(host.list_directory(directory).await.is_empty());
    for name in ["a", "sub/b", "sub/c"] {
        host.write_private(&directory.join(name), "").await.unwrap();
    }
    let file = directory.join("a");
    let subdirectory = directory.join("sub");
    assert_eq!(host.path_kind(&file).await, PathKind::File);
    assert_eq!(host.path_kind(&subdirectory).await, PathKind::Directory);
    assert!(host.is_same_file(&file, &file).await);
    assert!(!host.is_same_file(&file, &subdirectory.join("b")).await);

    let mut entries = host.list_directory(directory).await;
    entries.sort();
    assert_eq!(entries, [file, subdirectory]);
}

async fn executables(host: &dyn Host, scratch: &Path) {
    let bin = scratch.join("bin");
    let find =
        async |command, search_path| host.find_executable(command, search_path, scratch).await;
    host.write_private(&bin.join("notes"), "text")
        .await
        .unwrap();

    let found = find("program", bin.to_str()).await.unwrap();
    assert_eq!(found.with_extension(""), bin.join("program"));
    assert_eq!(find("bin/program", None).await, Some(found));
    assert_eq!(find("program", None).await, None);
    assert_eq!(find("notes", bin.to_str()).await, None);
}
