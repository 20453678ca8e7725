// What busy clients of one `proxy --http` cost another client.
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";

import { listen } from "../interop/lib/mcp.mjs";
import { processMegabytes } from "./procfs.mjs";
import { fixture, inHome } from "./setup.mjs";
import { connect, echo, search } from "./sharing-clients.mjs";
import { quantile, timeRounds } from "./timing.mjs";

const ROUNDS = 3000;
const SETTLE_MS = 3000;

/** Starts a busy client on a thread of its own, so its work does not delay our timer. */
async function startBusyClient(workerData) {
  const script = new URL("./sharing-worker.mjs", import.meta.url);
  const worker = new Worker(script, { workerData });
  await once(worker, "message");
  return worker;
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

/** The result of `measure` while two busy clients use the proxy. */
async function whileBusy({ endpoint }, hasLowPriority, measure) {
  const workers = [];
  try {
    for (const job of ["fetch", "search"]) {
      workers.push(await startBusyClient({ endpoint, job, hasLowPriority }));
    }
    return await measure();
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

/** `hasLowPriority` is for the busy clients and the server of the large results. */
function measureOnce(hasLowPriority) {
  const lowServer = { command: "nice", args: ["-n19", fixture().command] };
  const servers = {
    small: fixture(),
    large: hasLowPriority ? lowServer : fixture(),
    catalog: fixture("tools", "10000"),
  };
  return inHome(servers, async (home) => {
    const proxy = await startProxy(home);
    const otherProxy = await startProxy(home);
    const measure = () => smallCallP99Ms(proxy);
    // A first run lets Node compile the client, which would flatter the factor.
    await measure();

    const quiet = await measure();
    const megabytesBefore = processMegabytes(proxy.pid);
    const busy = await whileBusy(proxy, hasLowPriority, measure);
    await sleep(SETTLE_MS);
    const megabytesAfterwards = processMegabytes(proxy.pid);
    // This much comes from sharing the machine's cores, and not the proxy.
    const besideOther = await whileBusy(otherProxy, hasLowPriority, measure);
    return {
      "quiet p99, ms": quiet,
      "busy p99, ms": busy,
      "busy / quiet": busy / quiet,
      "p99 beside another busy proxy, ms": besideOther,
      "memory before, MB": megabytesBefore,
      "memory afterwards, MB": megabytesAfterwards,
    };
  });
}

export async function measureSharing() {
  return {
    "load at normal priority": await measureOnce(false),
    // With few cores, the load itself keeps the third client waiting for one.
    "load at low priority": await measureOnce(true),
  };
}
