// What busy clients of one `proxy --http` cost another client.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { listen } from "../interop/lib/mcp.mjs";
import { processMegabytes } from "./procfs.mjs";
import { fixture, inHome } from "./setup.mjs";
import { connect, echo, search } from "./sharing-clients.mjs";
import { quantile, timeRounds } from "./timing.mjs";

const ROUNDS = 10_000;
const SETTLE_MS = 3000;
const LOAD = join(import.meta.dirname, "sharing-load.mjs");

/** The numbers of the cores that this process may use. */
function allowedCores() {
  const status = readFileSync("/proc/self/status", "utf8");
  const [, ranges] = /Cpus_allowed_list:\s+(\S+)/.exec(status);
  return ranges.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  });
}

const ALL_CORES = allowedCores();

/** The definition of a process that runs only on these cores. */
function onCores(cores, { command, args }) {
  return { command: "taskset", args: ["-c", cores.join(), command, ...args] };
}

function moveThisProcessTo(cores) {
  execFileSync("taskset", ["-apc", cores.join(), String(process.pid)]);
}

function start(definition) {
  const stdio = ["pipe", "pipe", "inherit"];
  return spawn(definition.command, definition.args, { stdio });
}

/** Returns a function that stops the client, and gives its calls a second. */
async function startBusyClient(job, endpoint, cores) {
  const args = [LOAD, job, JSON.stringify(endpoint)];
  const child = start(onCores(cores, { command: process.execPath, args }));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  assert.equal((await lines.next()).value, "working");
  return async () => {
    child.stdin.end();
    const rate = Number((await lines.next()).value);
    assert.ok(rate > 0, `the client that does "${job}" failed`);
    return rate;
  };
}

/** Starts a proxy and its servers, and connects a client. */
async function startProxy(home) {
  const command = ["proxy", "--on-demand", "--wait", "60"];
  const { child, url, headers } = await listen(home, command);
  const endpoint = { url: String(url), headers };
  const call = await connect(endpoint);
  await search(call);
  await echo(call, "large", 2);
  return { pid: child.process.pid, endpoint, call };
}

async function smallCallP99Ms({ call }) {
  const durations = await timeRounds(ROUNDS, async () => {
    assert.equal(await echo(call, "small", 2), "xx");
  });
  return quantile(durations, 0.99);
}

/** The control: two processes that only compute, and never use the proxy. */
async function p99BesideComputingMs(proxy, cores) {
  const computing = onCores(cores, {
    command: "sha256sum",
    args: ["/dev/zero"],
  });
  const children = [start(computing), start(computing)];
  try {
    return await smallCallP99Ms(proxy);
  } finally {
    for (const child of children) {
      child.kill();
    }
  }
}

/** Each client runs on the same cores as its server. The proxy may use all. */
function measureOnce({ thirdCores, loadCores }) {
  const servers = {
    small: onCores(thirdCores, fixture()),
    large: onCores(loadCores, fixture()),
    catalog: fixture("tools", "10000"),
  };
  return inHome(servers, async (home) => {
    const proxy = await startProxy(home);
    moveThisProcessTo(thirdCores);
    home.onClose(() => moveThisProcessTo(ALL_CORES));
    // A first run lets Node compile the client, which would flatter the factor.
    await smallCallP99Ms(proxy);
    const quiet = await smallCallP99Ms(proxy);
    const megabytesBefore = processMegabytes(proxy.pid);

    const stopFetching = await startBusyClient(
      "fetch",
      proxy.endpoint,
      loadCores,
    );
    const stopSearching = await startBusyClient(
      "search",
      proxy.endpoint,
      loadCores,
    );
    const busy = await smallCallP99Ms(proxy);
    const [fetches, searches] = await Promise.all([
      stopFetching(),
      stopSearching(),
    ]);
    await sleep(SETTLE_MS);
    return {
      "quiet p99, ms": quiet,
      "busy p99, ms": busy,
      "busy / quiet": busy / quiet,
      "fetches a second": fetches,
      "searches a second": searches,
      "memory before, MB": megabytesBefore,
      "afterwards, MB": processMegabytes(proxy.pid),
      "control p99, ms": await p99BesideComputingMs(proxy, loadCores),
    };
  });
}

export async function measureSharing() {
  assert.ok(ALL_CORES.length > 1, "this benchmark needs two cores");
  const half = Math.floor(ALL_CORES.length / 2);
  return {
    "clients on separate cores": await measureOnce({
      thirdCores: ALL_CORES.slice(0, half),
      loadCores: ALL_CORES.slice(half),
    }),
    // With few cores, the third client then waits for one, whatever the proxy does.
    "clients on the same cores": await measureOnce({
      thirdCores: ALL_CORES,
      loadCores: ALL_CORES,
    }),
  };
}
