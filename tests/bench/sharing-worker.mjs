// A client that fetches 15 MB results or searches, until its thread is ended.
import assert from "node:assert/strict";
import { constants, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";

import { connect, echo, search } from "./sharing-clients.mjs";

const LARGE_BYTES = 15_000_000;

async function fetchLarge(call) {
  const text = await echo(call, "large", LARGE_BYTES);
  assert.equal(text.length, LARGE_BYTES);
}

if (workerData.hasLowPriority) {
  // On Linux this lowers only the calling thread.
  setPriority(constants.priority.PRIORITY_LOW);
}

const work = { fetch: fetchLarge, search }[workerData.job];
const call = await connect(workerData.endpoint);
await work(call);
parentPort.postMessage("working");
for (;;) {
  await work(call);
}
