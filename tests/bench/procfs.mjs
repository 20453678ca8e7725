// What Linux reports about processes under /proc.
import { readFileSync, readdirSync, readlinkSync } from "node:fs";

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function threadDirectories(pid) {
  const threadIds = readdirSync(`/proc/${pid}/task`);
  return threadIds.map((id) => `/proc/${pid}/task/${id}`);
}

function childrenOf(pid) {
  return threadDirectories(pid).flatMap((thread) => {
    const ids = readFileSync(`${thread}/children`, "utf8").match(/\d+/g) ?? [];
    return ids.map(Number);
  });
}

/** The process and all its descendants. */
function processTree(pid) {
  return [pid, ...childrenOf(pid).flatMap(processTree)];
}

/** The resident memory of one process. */
export function processMegabytes(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(status);
  return Number(kilobytes) / 1024;
}

/** The resident memory of a process and its descendants. */
export function treeMegabytes(pid) {
  return sum(processTree(pid).map(processMegabytes));
}

/** The CPU time that a process and its descendants have used. */
export function treeCpuMicroseconds(pid) {
  const threads = processTree(pid).flatMap(threadDirectories);
  const nanoseconds = threads.map((thread) => {
    const [onCpu] = readFileSync(`${thread}/schedstat`, "utf8").split(" ");
    return Number(onCpu);
  });
  return sum(nanoseconds) / 1000;
}

/** The result of `work`, or undefined if its process or thread has just ended. */
export function unlessEnded(work) {
  try {
    return work();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") {
      return undefined;
    }
    throw error;
  }
}

/** The children of a process whose command line contains the text. */
export function childrenRunning(pid, text) {
  const children = unlessEnded(() => childrenOf(pid)) ?? [];
  return children.filter((child) => {
    const path = `/proc/${child}/cmdline`;
    return unlessEnded(() => readFileSync(path, "utf8"))?.includes(text);
  });
}

/** The resident memory of every process with this HOME, which includes a detached daemon. */
export function homeMegabytes(home) {
  const megabytes = readdirSync("/proc").map((pid) => {
    try {
      const variables = readFileSync(`/proc/${pid}/environ`, "utf8");
      const hasHome = variables.split("\0").includes(`HOME=${home}`);
      return hasHome ? processMegabytes(pid) : 0;
    } catch {
      // The entry is no process, has just ended, or belongs to another user.
      return 0;
    }
  });
  return sum(megabytes);
}

/** The processes that have this working directory. */
export function processesIn(directory) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === directory;
    } catch {
      // The entry is no process, has just ended, or belongs to another user.
      return false;
    }
  });
}
