// 100 clients call 20 upstreams through one proxy, while upstreams are killed and the config is edited.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, readlinkSync } from "node:fs";
import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

import { listen } from "../interop/lib/mcp.mjs";
import { until } from "../interop/lib/processes.mjs";
import {
  GREETING,
  children,
  fixture,
  inHome,
  ownMegabytes,
  quantile,
  registry,
} from "./support.mjs";

const [CLIENTS, UPSTREAMS, SECONDS] = [100, 20, 40];
const HANG_MS = 10_000;

/** A proxy on HTTP, and clients that each have a session and all use the same request ids. */
export async function startCrowd(home, count) {
  const [{ child, url, headers }, agent] = [
    await listen(home, ["proxy"]),
    new Agent({ keepAlive: true }),
  ];
  home.onClose(() => agent.destroy());
  const post = (session, method, params) =>
    new Promise((resolve, reject) => {
      const options = {
        method: "POST",
        agent,
        headers: { ...headers, ...session },
        signal: AbortSignal.timeout(HANG_MS),
      };
      request(url, options, resolve)
        .on("error", reject)
        .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));
    });
  async function join() {
    const session = {
      "mcp-session-id": (await post({}, "initialize", GREETING)).resume()
        .headers["mcp-session-id"],
    };
    return async (name, text) =>
      JSON.parse(
        Buffer.concat(
          await (
            await post(session, "tools/call", { name, arguments: { text } })
          ).toArray(),
        ),
      );
  }
  return {
    child,
    pid: child.process.pid,
    clients: await Promise.all(Array.from({ length: count }, join)),
  };
}

function orNothing(work) {
  try {
    return work();
  } catch {
    // The process has just ended.
    return undefined;
  }
}

const processesIn = (home) =>
  readdirSync("/proc").filter(
    (pid) => orNothing(() => readlinkSync(`/proc/${pid}/cwd`)) === home.root,
  );

export const stress = () =>
  inHome(registry(UPSTREAMS), async (home) => {
    const { child, pid, clients } = await startCrowd(home, CLIENTS);
    const [deadline, latencies, memory] = [Date.now() + SECONDS * 1000, [], []];
    let [failed, kills, edits] = [0, 0, 0];

    async function keepCalling(call, client) {
      for (let n = 0; Date.now() < deadline; n++) {
        const [text, start] = [`${client}/${n}`, performance.now()];
        const { result, error } = await call(
          `s${(client + n) % UPSTREAMS}__echo`,
          text,
        );
        latencies.push(performance.now() - start);
        if (error || result.isError) failed++;
        else assert.equal(result.content[0].text, text);
      }
    }
    async function disturb() {
      for (; Date.now() < deadline; await sleep(500)) {
        const upstreams = (orNothing(() => children(pid)) ?? []).filter((id) =>
          orNothing(() =>
            readFileSync(`/proc/${id}/cmdline`, "utf8"),
          )?.includes("fixture-server"),
        );
        if (
          upstreams.length &&
          orNothing(() =>
            process.kill(upstreams[(kills * 7) % upstreams.length], "SIGKILL"),
          )
        )
          kills++;
        await home.ours(
          "set",
          `s${++edits % UPSTREAMS}`,
          JSON.stringify(fixture(`edit-${edits}`)),
        );
        memory.push(ownMegabytes(pid));
      }
    }
    await Promise.all([disturb(), ...clients.map(keepCalling)]);
    await child.stop();
    await until(
      () => processesIn(home).length === 0,
      "every process to end",
      HANG_MS,
    );

    const at = (share) => memory[Math.floor(share * (memory.length - 1))];
    assert.ok(
      at(1) < at(0.5) * 1.15 && failed < latencies.length / 50,
      `memory ${memory}, ${failed} failed`,
    );
    return {
      "calls, each answered to its own caller": latencies.length,
      "of those, errors": failed,
      "upstreams killed": kills,
      "config edits": edits,
      "call p50, ms": quantile(latencies, 0.5),
      "slowest call, ms": quantile(latencies, 1),
      "memory after a quarter, MB": at(0.25),
      "memory half way, MB": at(0.5),
      "memory at the end, MB": at(1),
    };
  });
