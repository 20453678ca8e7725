// What the daemon adds to a proxied call, and what it costs while it is idle.
import { setTimeout as sleep } from "node:timers/promises";

import { BINARY } from "../interop/lib/home.mjs";
import { processMegabytes, treeCpuMicroseconds } from "./procfs.mjs";
import { timeEcho } from "./proxy.mjs";
import { fixture, inHome } from "./setup.mjs";
import { quantile } from "./timing.mjs";

const RUNS = 5;
const IDLE_SECONDS = 10;

export function measureDaemonCost() {
  return inHome({ up: fixture() }, async (home) => {
    home.onClose(() => home.ours("daemon", "stop"));
    await home.ours("daemon", "start");
    const { pid } = (await home.ours("daemon", "status", "--json")).json;

    const without = [];
    const through = [];
    for (let run = 0; run < RUNS; run += 1) {
      const proxy = [BINARY, "proxy"];
      without.push(await timeEcho(home, [...proxy, "--no-daemon"], "up__echo"));
      through.push(await timeEcho(home, proxy, "up__echo"));
    }
    const withoutMicroseconds = quantile(without, 0.5);
    const throughMicroseconds = quantile(through, 0.5);

    await sleep(1000);
    const cpuBefore = treeCpuMicroseconds(pid);
    await sleep(IDLE_SECONDS * 1000);
    const idleCpu = (treeCpuMicroseconds(pid) - cpuBefore) / IDLE_SECONDS;
    return {
      "proxied call without the daemon p50, µs": withoutMicroseconds,
      "proxied call through the daemon p50, µs": throughMicroseconds,
      "through / without": throughMicroseconds / withoutMicroseconds,
      "idle CPU, µs a second": idleCpu,
      "the daemon's memory, MB": processMegabytes(pid),
    };
  });
}
