// Scratch homes and server definitions for the benchmarks.
import { dirname, join } from "node:path";

import { BINARY, CONFIG, Home } from "../interop/lib/home.mjs";

/** The definition of the native fixture server, with these arguments. */
export function fixture(...args) {
  return { command: join(dirname(BINARY), "examples/fixture-server"), args };
}

/** `count` copies of a server, named s0, s1 and so on. */
export function registry(count, server = fixture()) {
  const servers = {};
  for (let index = 0; index < count; index += 1) {
    servers[`s${index}`] = server;
  }
  return servers;
}

/** Runs `work` in a fresh home that has these servers, and returns its result. */
export async function inHome(servers, work) {
  const home = new Home().write(CONFIG, {
    update: { checkOnStart: false },
    mcp: { servers },
  });
  try {
    return await work(home);
  } finally {
    await home.close();
  }
}
