// A client that fetches 15 MB results or searches, until its input ends.
// It prints a line once it is working, and then how many calls it made a second.
import assert from "node:assert/strict";

import { connect, echo, search } from "./sharing-clients.mjs";

const LARGE_BYTES = 15_000_000;

async function fetchLarge(call) {
  const text = await echo(call, "large", LARGE_BYTES);
  assert.equal(text.length, LARGE_BYTES);
}

const [job, endpoint] = process.argv.slice(2);
const work = { fetch: fetchLarge, search }[job];
const call = await connect(JSON.parse(endpoint));
await work(call);
console.log("working");

const start = performance.now();
let calls = 0;
process.stdin.resume();
while (!process.stdin.readableEnded) {
  await work(call);
  calls += 1;
}
console.log((calls * 1000) / (performance.now() - start));
