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
async function startBusyClient(endpoint, job) {
  const script = new URL("./sharing-worker.mjs", import.meta.url);
  const worker = new Worker(script, { workerData: { endpoint, job } });
  await once(worker, "message");
  return worker;
}

export function measureSharing() {
  const servers = {
    small: fixture(),
    large: fixture(),
    catalog: fixture("tools", "10000"),
  };
  return inHome(servers, async (home) => {
    const command = ["proxy", "--on-demand", "--wait", "60"];
    const { child, url, headers } = await listen(home, command);
    const endpoint = { url: String(url), headers };
    const call = await connect(endpoint);
    await search(call);

    async function p99Ms() {
      const durations = await timeRounds(ROUNDS, async () => {
        assert.equal(await echo(call, "small", 2), "xx");
      });
      return quantile(durations, 0.99);
    }

    const quiet = await p99Ms();
    const megabytesBefore = processMegabytes(child.pid);
    const workers = [];
    let busy;
    try {
      workers.push(await startBusyClient(endpoint, "fetch"));
      workers.push(await startBusyClient(endpoint, "search"));
      busy = await p99Ms();
    } finally {
      await Promise.all(workers.map((worker) => worker.terminate()));
    }
    await sleep(SETTLE_MS);
    return {
      "quiet p99, ms": quiet,
      "busy p99, ms": busy,
      "busy / quiet": busy / quiet,
      "memory before, MB": megabytesBefore,
      "memory afterwards, MB": processMegabytes(child.pid),
    };
  });
}
