//! The sandbox on Linux: Landlock for files and other processes, and seccomp for sockets.
//!
//! Neither needs privileges or user namespaces. The child applies both to itself before it runs the
//! program, so no helper program is needed, and the process that loaded this library stays free.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use openclaw_mcp_core::Result;
use openclaw_mcp_core::ports::{NetworkAccess, Sandbox};
use rustix::thread::{CapabilitySet, CapabilitySets};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};
use tokio::process::Command;

use super::unenforceable;

/// Before this version, of Linux 6.2, Landlock lets a process empty any of the user's files.
const OLDEST_ABI: ABI = ABI::V3;

const REFUSED_CALLS: [i64; 4] = [
    // A ring can open sockets without the call that is filtered here.
    libc::SYS_io_uring_setup,
    // The kernel's keyrings hold the user's secrets.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
];

/// The bits of a socket's type that are not flags.
const SOCKET_TYPE_MASK: u64 = 0xf;
/// On x86-64, a call is also known by its number with this bit set.
const X32_CALL_BIT: i64 = 0x4000_0000;

/// How a process is kept from the Unix sockets outside its sandbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum UnixSockets {
    /// Landlock lets it connect only where it may write.
    ByPath,
    /// This kernel's Landlock cannot tell them apart, so seccomp refuses them all.
    Refused,
}

pub(super) fn confined_command(program: &Path, sandbox: &Sandbox) -> Result<Command> {
    let unix_sockets = match required().handle_access(AccessFs::ResolveUnix) {
        Ok(_) => UnixSockets::ByPath,
        Err(_) => UnixSockets::Refused,
    };
    command_with(program, sandbox, unix_sockets)
}

#[expect(unsafe_code, reason = "only the child can confine itself")]
fn command_with(program: &Path, sandbox: &Sandbox, unix_sockets: UnixSockets) -> Result<Command> {
    let Ok(base) = required().handle_access(AccessFs::from_all(OLDEST_ABI)) else {
        return Err(unenforceable(
            "it needs Linux 6.2 or later, with Landlock turned on",
        ));
    };
    let mut ruleset = Some(ruleset(base, sandbox, unix_sockets).map_err(unenforceable)?);
    let filter = filter(sandbox.network, unix_sockets).map_err(unenforceable)?;
    let confine = move || {
        close_inherited_files()?;
        drop_capabilities()?;
        match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => {}
            _ => return Err(io::Error::from_raw_os_error(libc::EOPNOTSUPP)),
        }
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())
    };
    let mut command = Command::new(program);
    // SAFETY: the closure only makes system calls. It takes no lock and allocates nothing.
    unsafe { command.pre_exec(confine) };
    Ok(command)
}

/// A ruleset that fails where the kernel lacks what is asked of it.
fn required() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// Any ruleset also keeps a process from the memory and environment of those outside it.
fn ruleset(
    mut base: Ruleset,
    sandbox: &Sandbox,
    unix_sockets: UnixSockets,
) -> Result<RulesetCreated, RulesetError> {
    let read = AccessFs::from_read(OLDEST_ABI);
    let mut write = AccessFs::from_all(OLDEST_ABI);
    if unix_sockets == UnixSockets::ByPath {
        write |= AccessFs::ResolveUnix;
        base = base
            .handle_access(AccessFs::ResolveUnix)?
            .scope(Scope::AbstractUnixSocket)?;
    }
    // Signals can be confined from Linux 6.12 on. The manual promises no more.
    base.set_compatibility(CompatLevel::BestEffort)
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(&sandbox.readable, read))?
        .add_rules(path_beneath_rules(&sandbox.writable, write))
}

fn filter(network: NetworkAccess, unix_sockets: UnixSockets) -> Result<BpfProgram, BackendError> {
    // Programs list the machine's interfaces through netlink, which reaches only the kernel.
    let mut families = vec![libc::AF_NETLINK];
    if network == NetworkAccess::Open {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    let mut refusals = BTreeMap::from(REFUSED_CALLS.map(|call| (call, Vec::new())));
    match unix_sockets {
        UnixSockets::ByPath => families.push(libc::AF_UNIX),
        // A pair of streams is only a pipe, but one of a pair of datagram sockets can send anywhere.
        UnixSockets::Refused => {
            let mut rules = Vec::new();
            for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                let has_kind = argument(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind)?;
                rules.push(SeccompRule::new(vec![has_kind])?);
            }
            refusals.insert(libc::SYS_socketpair, rules);
        }
    }
    let mut is_other_family = Vec::new();
    for family in families {
        is_other_family.push(argument(0, SeccompCmpOp::Ne, family)?);
    }
    refusals.insert(libc::SYS_socket, vec![SeccompRule::new(is_other_family)?]);
    if cfg!(target_arch = "x86_64") {
        for (call, rules) in refusals.clone() {
            refusals.insert(call | X32_CALL_BIT, rules);
        }
    }
    refusing(refusals, libc::EACCES)
}

/// A filter under which the calls that match a rule, or have no rules, fail with that error.
fn refusing(
    calls: BTreeMap<i64, Vec<SeccompRule>>,
    error: i32,
) -> Result<BpfProgram, BackendError> {
    let refusal = SeccompAction::Errno(error.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(calls, SeccompAction::Allow, refusal, architecture)?.try_into()
}

fn argument(index: u8, test: SeccompCmpOp, value: i32) -> Result<SeccompCondition, BackendError> {
    let value = value.cast_unsigned().into();
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value)
}

/// An open file keeps its rights, and an app may have left some open for its children.
#[expect(unsafe_code, reason = "no crate of ours wraps `close_range`")]
fn close_inherited_files() -> io::Result<()> {
    let first = libc::STDERR_FILENO + 1;
    let when = libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: the call takes no pointer, and closes nothing before the program is run.
    match unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, when) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// With root's capabilities, a process could read other processes in spite of Landlock.
fn drop_capabilities() -> io::Result<()> {
    let none = CapabilitySets {
        effective: CapabilitySet::empty(),
        permitted: CapabilitySet::empty(),
        inheritable: CapabilitySet::empty(),
    };
    Ok(rustix::thread::set_capabilities(None, none)?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixDatagram, UnixListener};

    use openclaw_mcp_core::ErrorKind;
    use openclaw_mcp_core::testing::sandbox_with;

    use super::*;

    const SOCKET_VARIABLE: &str = "OPENCLAW_MCP_TEST_SOCKETS";

    #[test]
    fn a_kernel_without_landlock_is_refused() {
        // The filter holds for one thread, to which the kernel then looks like an old one.
        let on_old_kernel = std::thread::spawn(|| {
            let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())];
            seccompiler::apply_filter(&refusing(calls.into(), libc::ENOSYS).unwrap()).unwrap();
            confined_command(Path::new("/bin/true"), &sandbox_with(Vec::new())).unwrap_err()
        });
        let refusal = on_old_kernel.join().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::Unsupported);
        assert!(refusal.message().contains("Linux 6.2"), "{refusal}");
    }

    /// The test runs itself again in the sandbox, where the variable names the sockets' directory.
    #[tokio::test]
    async fn seccomp_closes_unix_sockets_where_landlock_cannot() {
        if let Some(directory) = std::env::var_os(SOCKET_VARIABLE) {
            let stream = std::os::unix::net::UnixStream::connect(Path::new(&directory).join("s"));
            assert_eq!(stream.unwrap_err().kind(), io::ErrorKind::PermissionDenied);
            assert!(UnixDatagram::pair().is_err());
            assert!(std::os::unix::net::UnixStream::pair().is_ok());
            return;
        }
        let scratch = tempfile::tempdir().unwrap();
        let _listener = UnixListener::bind(scratch.path().join("s")).unwrap();
        let this_test = std::env::current_exe().unwrap();
        let sandbox = sandbox_with(vec!["/".into()]);
        let output = command_with(&this_test, &sandbox, UnixSockets::Refused)
            .unwrap()
            .arg("seccomp_closes_unix_sockets")
            .env(SOCKET_VARIABLE, scratch.path())
            .output()
            .await
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("1 passed"), "{printed}");
    }
}
