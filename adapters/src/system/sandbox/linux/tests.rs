//! The sandbox as older kernels enforce it.

use std::fs::{self, File};
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::path::PathBuf;

use openclaw_mcp_core::ErrorKind;
use openclaw_mcp_core::testing::sandbox_with;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

use super::*;

const SCRATCH_VARIABLE: &str = "OPENCLAW_MCP_TEST_SCRATCH";

/// The scratch directory, if this test has been started by [`run_confined`].
fn scratch_in_sandbox() -> Option<PathBuf> {
    std::env::var_os(SCRATCH_VARIABLE).map(PathBuf::from)
}

/// Runs a test again in a sandbox that may read everything, and write to `open` in the directory.
async fn run_confined(test: &str, files: ABI, scratch: &Path) {
    let mut sandbox = sandbox_with(vec!["/".into()]);
    sandbox.writable.push(scratch.join("open"));
    let kernel = Kernel {
        files,
        unix_sockets: UnixSockets::Refused,
    };
    let output = command_with(&std::env::current_exe().unwrap(), &sandbox, kernel)
        .unwrap()
        .arg(test)
        .env(SCRATCH_VARIABLE, scratch)
        .output()
        .await
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("1 passed"), "{files:?}: {printed}");
}

#[test]
fn a_kernel_without_landlock_is_refused() {
    // The filter holds for one thread, to which the kernel then looks like an old one.
    let on_old_kernel = std::thread::spawn(|| {
        let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())];
        seccompiler::apply_filter(&refusing(calls.into(), libc::ENOSYS).unwrap()).unwrap();
        let command = confined_command(Path::new("/bin/true"), &sandbox_with(Vec::new()));
        [check().unwrap_err(), command.unwrap_err()]
    });
    for refusal in on_old_kernel.join().unwrap() {
        assert_eq!(refusal.kind(), ErrorKind::Unsupported);
        assert!(refusal.message().contains("Linux 5.13"), "{refusal}");
    }
    check().unwrap();
}

#[tokio::test]
async fn seccomp_closes_unix_sockets_where_landlock_cannot() {
    if let Some(scratch) = scratch_in_sandbox() {
        let stream = UnixStream::connect(scratch.join("s"));
        assert_eq!(stream.unwrap_err().kind(), io::ErrorKind::PermissionDenied);
        assert!(UnixDatagram::pair().is_err());
        assert!(UnixStream::pair().is_ok());
        return;
    }
    let scratch = tempfile::tempdir().unwrap();
    let _listener = UnixListener::bind(scratch.path().join("s")).unwrap();
    run_confined("seccomp_closes_unix_sockets", ABI::V1, scratch.path()).await;
}

#[expect(unsafe_code, reason = "no crate of ours wraps `truncate`")]
fn truncate(path: &Path) -> i32 {
    let path = std::ffi::CString::new(path.to_str().unwrap()).unwrap();
    // SAFETY: the path ends in a zero, and outlives the call.
    unsafe { libc::truncate(path.as_ptr(), 0) }
}

#[tokio::test]
async fn seccomp_keeps_files_from_being_emptied_where_landlock_cannot() {
    if let Some(scratch) = scratch_in_sandbox() {
        let kept = scratch.join("kept");
        assert_eq!(truncate(&kept), -1);
        for mode in 0..=0b11 {
            let flags = OFlags::from_bits_retain(mode) | OFlags::TRUNC;
            let none = Mode::empty();
            let opened = rustix::fs::open(&kept, flags, none);
            assert_eq!(opened.unwrap_err(), Errno::ACCESS);
            let opened = rustix::fs::openat(CWD, &kept, flags, none);
            assert_eq!(opened.unwrap_err(), Errno::ACCESS);
            let opened = rustix::fs::openat2(CWD, &kept, flags, none, ResolveFlags::empty());
            assert_eq!(opened.unwrap_err(), Errno::NOSYS);
        }
        assert!(File::open(&kept).unwrap().set_len(0).is_err());
        let own = File::create(scratch.join("open/own")).unwrap();
        own.set_len(2).unwrap();
        return;
    }
    for files in [ABI::V1, ABI::V2] {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().join(name);
        fs::create_dir(path("open")).unwrap();
        fs::write(path("kept"), "text").unwrap();
        fs::write(path("open/own"), "text").unwrap();
        run_confined("seccomp_keeps_files", files, scratch.path()).await;
        assert_eq!(fs::read(path("kept")).unwrap(), b"text");
        assert_eq!(fs::read(path("open/own")).unwrap(), [0, 0]);
    }
}
