//! The sandbox on Linux: Landlock for files and other processes, and seccomp for sockets and for
//! what an older Landlock lacks.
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

const REFUSED_CALLS: [i64; 4] = [
    // A ring can open sockets without the call that is filtered here.
    libc::SYS_io_uring_setup,
    // The kernel's keyrings hold the user's secrets.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
];

/// The bits of a socket's type that are not flags.
const SOCKET_TYPE_MASK: i32 = 0xf;
/// The calls that open a file, each with the index of its flags.
const OPENING_CALLS: &[(i64, u8)] = &[
    (libc::SYS_openat, 2),
    (libc::SYS_open_by_handle_at, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];
/// The access modes with which Landlock does not ask whether the file may be written.
const MODES_WITHOUT_WRITING: [i32; 2] = [libc::O_RDONLY, ACCESS_MODE_MASK];
/// The bits of the access mode. The `O_ACCMODE` of musl has one more.
const ACCESS_MODE_MASK: i32 = 0b11;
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

/// What the Landlock of a kernel can do.
#[derive(Clone, Copy, Debug)]
struct Kernel {
    /// The version whose rights on files are used.
    files: ABI,
    unix_sockets: UnixSockets,
}

impl Kernel {
    fn running() -> Result<Self> {
        let has_rights = |abi: &ABI| required().handle_access(AccessFs::from_all(*abi)).is_ok();
        let Some(files) = [ABI::V3, ABI::V2, ABI::V1].into_iter().find(has_rights) else {
            return Err(unenforceable(
                "it needs Linux 5.13 or later, with Landlock turned on",
            ));
        };
        let unix_sockets = match required().handle_access(AccessFs::ResolveUnix) {
            Ok(_) => UnixSockets::ByPath,
            Err(_) => UnixSockets::Refused,
        };
        Ok(Self {
            files,
            unix_sockets,
        })
    }

    /// Before Linux 6.2, Landlock lets a process empty any of the user's files.
    fn confines_truncation(self) -> bool {
        AccessFs::from_all(self.files).contains(AccessFs::Truncate)
    }
}

pub(super) fn check() -> Result<()> {
    filters(NetworkAccess::Closed, Kernel::running()?).map_err(unenforceable)?;
    Ok(())
}

pub(super) fn confined_command(program: &Path, sandbox: &Sandbox) -> Result<Command> {
    command_with(program, sandbox, Kernel::running()?)
}

#[expect(unsafe_code, reason = "only the child can confine itself")]
fn command_with(program: &Path, sandbox: &Sandbox, kernel: Kernel) -> Result<Command> {
    let mut ruleset = Some(ruleset(sandbox, kernel).map_err(unenforceable)?);
    let filters = filters(sandbox.network, kernel).map_err(unenforceable)?;
    let confine = move || {
        close_inherited_files()?;
        drop_capabilities()?;
        match ruleset.take().map(RulesetCreated::restrict_self) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => {}
            _ => return Err(io::Error::from_raw_os_error(libc::EOPNOTSUPP)),
        }
        for filter in &filters {
            seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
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
fn ruleset(sandbox: &Sandbox, kernel: Kernel) -> Result<RulesetCreated, RulesetError> {
    let read = AccessFs::from_read(kernel.files);
    let mut write = AccessFs::from_all(kernel.files);
    let mut base = required().handle_access(write)?;
    if kernel.unix_sockets == UnixSockets::ByPath {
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

/// System calls by their numbers. One is refused if it matches a rule, or has no rules.
type Refusals = BTreeMap<i64, Vec<SeccompRule>>;

fn filters(network: NetworkAccess, kernel: Kernel) -> Result<Vec<BpfProgram>, BackendError> {
    let mut filters = Vec::new();
    let mut refusals = Refusals::from(REFUSED_CALLS.map(|call| (call, Vec::new())));
    refusals.extend(socket_refusals(network, kernel.unix_sockets)?);
    if !kernel.confines_truncation() {
        refusals.extend(truncation_refusals()?);
        // A filter cannot see this call's flags. Programs use `openat` if it seems to be missing.
        let missing = [(libc::SYS_openat2, Vec::new())];
        filters.push(refusing(missing.into(), libc::ENOSYS)?);
    }
    filters.push(refusing(refusals, libc::EACCES)?);
    Ok(filters)
}

/// Leaves only the ways to shorten a file that open it for writing, which Landlock does confine.
fn truncation_refusals() -> Result<Refusals, BackendError> {
    let mut refusals = Refusals::from([(libc::SYS_truncate, Vec::new())]);
    for &(call, flags) in OPENING_CALLS {
        let mut rules = Vec::new();
        for mode in MODES_WITHOUT_WRITING {
            let test = masked(ACCESS_MODE_MASK | libc::O_TRUNC);
            let truncates = argument(flags, test, mode | libc::O_TRUNC)?;
            rules.push(SeccompRule::new(vec![truncates])?);
        }
        refusals.insert(call, rules);
    }
    Ok(refusals)
}

fn socket_refusals(
    network: NetworkAccess,
    unix_sockets: UnixSockets,
) -> Result<Refusals, BackendError> {
    // Programs list the machine's interfaces through netlink, which reaches only the kernel.
    let mut families = vec![libc::AF_NETLINK];
    if network == NetworkAccess::Open {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    let mut refusals = Refusals::new();
    match unix_sockets {
        UnixSockets::ByPath => families.push(libc::AF_UNIX),
        // A pair of streams is only a pipe, but one of a pair of datagram sockets can send anywhere.
        UnixSockets::Refused => {
            let mut rules = Vec::new();
            for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                let has_kind = argument(1, masked(SOCKET_TYPE_MASK), kind)?;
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
    Ok(refusals)
}

/// A filter under which those calls fail with that error.
fn refusing(mut calls: Refusals, error: i32) -> Result<BpfProgram, BackendError> {
    if cfg!(target_arch = "x86_64") {
        for (call, rules) in calls.clone() {
            calls.insert(call | X32_CALL_BIT, rules);
        }
    }
    let refusal = SeccompAction::Errno(error.cast_unsigned());
    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(calls, SeccompAction::Allow, refusal, architecture)?.try_into()
}

fn masked(bits: i32) -> SeccompCmpOp {
    SeccompCmpOp::MaskedEq(bits.cast_unsigned().into())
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
mod tests;
