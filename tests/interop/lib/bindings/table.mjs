// One table of cases for the command line and every binding. Each runner prints one line of JSON for each case.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

import { BINARY, Home } from "../home.mjs";
import { freePort, listening } from "../processes.mjs";

export const REPOSITORY = join(import.meta.dirname, "../../../..");
/** Where cargo has put the libraries. */
export const BUILT = process.env.BINDINGS_BUILD ?? dirname(BINARY);

/** A home with server-everything on HTTP, and the cases that use it: as a list, and in `cases.tsv`. */
export async function prepare(t) {
  const [home, port] = [new Home(t), await freePort()];
  home.start("mcp-server-everything", ["streamableHttp"], {
    env: { PORT: port },
  });
  await listening(port);
  const url = `http://127.0.0.1:${port}/mcp`;
  const cases = JSON.parse(
    readFileSync(join(import.meta.dirname, "cases.json"), "utf8").replace(
      "{{URL}}",
      url,
    ),
  );
  return {
    home: home.write(
      "cases.tsv",
      cases.map((row) => row.join("\t")).join("\n"),
    ),
    cases,
    url,
  };
}

async function viaCommandLine(home, [operation, name, value]) {
  const show = ["show", name, "--json"];
  const [steps, read = (run) => run.json] = {
    set: [[["set", name, value], show]],
    show: [[show]],
    include: [[["tools", name, "--include", value], show]],
    disable: [[["configure", name, "--disable"], show]],
    unset: [[["unset", name]], () => "removed"],
    status: [
      [["status", "--json"]],
      ({ json }) =>
        json.servers.map(
          (server) => `${server.name}|${server.ok}|${server.launch}`,
        ),
    ],
    doctor: [
      [["doctor", "--json"]],
      ({ json }) =>
        json.servers.flatMap((server) =>
          server.issues.map(({ message }) => message),
        ),
    ],
    probe: [[["probe", name, "--json"]], ({ json }) => json.tools],
    call: [[["call", ...String(name).split("__"), "--args", value, "--json"]]],
    project: [[["export", name]], ({ stdout }) => stdout],
  }[operation];
  let run;
  for (const args of steps) {
    run = await home.run(BINARY, args);
    if (run.stderr.startsWith("error: "))
      return { error: run.stderr.slice("error: ".length).split("\n")[0] };
    if (run.code && run.json.error) return { error: run.json.error.message };
  }
  return read(run);
}

/** Asserts that a runner's output, made in `home`, equals what the command line gives in a home of its own. */
export async function assertSameAsCommandLine(t, cases, output, root) {
  const [own, expected] = [new Home(t), []];
  for (const row of cases) expected.push(await viaCommandLine(own, row));
  assert.equal(expected.filter(({ error }) => error).length, 3);
  assert.deepEqual(
    output
      .replaceAll(basename(root), basename(own.root))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
    expected,
  );
}
