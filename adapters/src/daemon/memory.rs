//! How much memory the daemon and its servers use.

use std::collections::{HashMap, HashSet};

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// The processes of this machine at one moment.
pub(super) struct Processes {
    system: System,
    children: HashMap<Pid, Vec<Pid>>,
}

impl Processes {
    /// It blocks.
    pub(super) fn read() -> Self {
        let mut system = System::new();
        let details = ProcessRefreshKind::nothing().with_memory().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let mut children: HashMap<Pid, Vec<Pid>> = HashMap::new();
        for (pid, process) in system.processes() {
            if let Some(parent) = process.parent() {
                children.entry(parent).or_default().push(*pid);
            }
        }
        Self { system, children }
    }

    /// The resident memory of one process.
    pub(super) fn bytes_of(&self, pid: u32) -> u64 {
        let process = self.system.process(Pid::from_u32(pid));
        process.map_or(0, sysinfo::Process::memory)
    }

    /// The resident memory of the processes and of all that they started, as `npx` starts a server.
    pub(super) fn bytes_of_trees(&self, roots: &[u32]) -> u64 {
        let mut pending: Vec<Pid> = roots.iter().copied().map(Pid::from_u32).collect();
        let mut counted = HashSet::new();
        let mut bytes = 0;
        while let Some(pid) = pending.pop() {
            // Windows reuses ids, so a process can seem to be its own ancestor.
            if counted.insert(pid) {
                bytes += self.bytes_of(pid.as_u32());
                pending.extend(self.children.get(&pid).into_iter().flatten());
            }
        }
        bytes
    }
}
