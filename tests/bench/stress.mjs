// 100 clients call 20 servers through one proxy, while servers are killed and the
// config is edited.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { until } from "../interop/lib/processes.mjs";
import { startProxyWithClients } from "./clients.mjs";
import {
  childrenRunning,
  processMegabytes,
  processesIn,
  unlessEnded,
} from "./procfs.mjs";
import { fixture, inHome, registry } from "./setup.mjs";
import { quantile } from "./timing.mjs";

const CLIENT_COUNT = 100;
const SERVER_COUNT = 20;
const DURATION_MS = 40_000;
const DISTURBANCE_INTERVAL_MS = 500;
const EXIT_TIMEOUT_MS = 10_000;
/** The factor by which memory may grow in the second half of the run. */
const MAX_MEMORY_GROWTH = 1.15;
/** The share of calls that may fail. A call fails if its server is killed. */
const MAX_FAILED_SHARE = 0.02;

/** Calls the servers in turn until the deadline. */
async function keepCalling(client, clientIndex, deadline) {
  const latencies = [];
  let failures = 0;
  for (let round = 0; Date.now() < deadline; round += 1) {
    const tool = `s${(clientIndex + round) % SERVER_COUNT}__echo`;
    const text = `${clientIndex}/${round}`;
    const start = performance.now();
    const { result, error } = await client.call(tool, { text });
    latencies.push(performance.now() - start);
    if (error || result.isError) {
      failures += 1;
    } else {
      assert.equal(result.content[0].text, text);
    }
  }
  return { latencies, failures };
}

/** Kills one of the proxy's servers, and tells whether there was one to kill. */
function killServer(proxyPid, earlierKills) {
  const servers = childrenRunning(proxyPid, "fixture-server");
  if (servers.length === 0) {
    return false;
  }
  // A step of 7 spreads the kills over old and new processes.
  const pid = servers[(earlierKills * 7) % servers.length];
  return unlessEnded(() => process.kill(pid, "SIGKILL")) ?? false;
}

/** Kills a server, edits one, and samples the proxy's memory, until the deadline. */
async function keepDisturbing(home, proxyPid, deadline) {
  const memorySamples = [];
  let kills = 0;
  let edits = 0;
  while (Date.now() < deadline) {
    if (killServer(proxyPid, kills)) {
      kills += 1;
    }
    edits += 1;
    const definition = JSON.stringify(fixture(`edit-${edits}`));
    await home.ours("set", `s${edits % SERVER_COUNT}`, definition);
    memorySamples.push(processMegabytes(proxyPid));
    await sleep(DISTURBANCE_INTERVAL_MS);
  }
  return { kills, edits, memorySamples };
}

export function stress() {
  return inHome(registry(SERVER_COUNT), async (home) => {
    const { proxy, clients } = await startProxyWithClients(home, CLIENT_COUNT);
    const deadline = Date.now() + DURATION_MS;
    const [{ kills, edits, memorySamples }, ...clientResults] =
      await Promise.all([
        keepDisturbing(home, proxy.process.pid, deadline),
        ...clients.map((client, index) => keepCalling(client, index, deadline)),
      ]);

    assert.ok(kills > 0, "No server was found to kill");
    assert.notEqual(processesIn(home.root).length, 0);
    await proxy.stop();
    await until(
      () => processesIn(home.root).length === 0,
      "every process to end",
      EXIT_TIMEOUT_MS,
    );

    const latencies = clientResults.flatMap((result) => result.latencies);
    let failures = 0;
    for (const result of clientResults) {
      failures += result.failures;
    }
    function memoryAfter(shareOfRun) {
      return memorySamples[Math.floor(shareOfRun * (memorySamples.length - 1))];
    }
    assert.ok(
      memoryAfter(1) < memoryAfter(0.5) * MAX_MEMORY_GROWTH,
      `Memory kept growing: ${memorySamples}`,
    );
    assert.ok(
      failures < latencies.length * MAX_FAILED_SHARE,
      `${failures} of ${latencies.length} calls failed`,
    );
    return {
      "calls, each answered to its own caller": latencies.length,
      "of those, errors": failures,
      "upstreams killed": kills,
      "config edits": edits,
      "call p50, ms": quantile(latencies, 0.5),
      "slowest call, ms": quantile(latencies, 1),
      "memory after a quarter, MB": memoryAfter(0.25),
      "memory half way, MB": memoryAfter(0.5),
      "memory at the end, MB": memoryAfter(1),
    };
  });
}
