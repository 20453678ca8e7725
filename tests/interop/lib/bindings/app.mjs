// Takes the example app of any language through a session with a real Gateway.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { BINARY } from "../home.mjs";
import { until } from "../processes.mjs";

const STEP_TIMEOUT_MS = 120_000;
const SAMPLE_NAME = "Zoë";

/** A person at the app's terminal. */
class Terminal {
  #child;
  /** How much of the app's output has been matched. */
  #seen = 0;

  constructor(child) {
    this.#child = child;
  }

  type(line) {
    this.#child.process.stdin.write(`${line}\n`);
  }

  /** Waits for the pattern in what the app has printed since the last match. */
  async expect(pattern) {
    const child = this.#child;
    const find = () => {
      const found = pattern.exec(child.stdout.slice(this.#seen));
      assert.ok(found || child.code === undefined, String(child));
      return found;
    };
    const description = () => `${pattern} in ${child}`;
    const match = await until(find, description, STEP_TIMEOUT_MS);
    this.#seen += match.index + match[0].length;
    return match;
  }
}

/** A Gateway pairs devices on loopback silently, unless it is told not to. */
async function requirePairing(lab) {
  const path = join(lab.stateDir, "openclaw.json");
  const config = JSON.parse(readFileSync(path, "utf8"));
  config.gateway.nodes = { pairing: { autoApproveLocal: false } };
  writeFileSync(path, JSON.stringify(config));
  await until(
    () => /applied.*gateway\.nodes/.test(readFileSync(lab.log, "utf8")),
    () => `the Gateway to reload:\n${readFileSync(lab.log, "utf8")}`,
    STEP_TIMEOUT_MS,
  );
}

/**
 * `start` gets the app's arguments, and starts it without HOME.
 * The lab is restarted, and pairs no device by itself afterwards.
 */
export async function testApp(t, { home, lab, serverUrl, start }) {
  const demo = {
    url: serverUrl,
    transport: "streamable-http",
    openclawMcp: { guard: { ask: ["echo"] } },
  };
  home.write("app-state/openclaw.json", { mcp: { servers: { demo } } });
  home.write("gateway.token", lab.token, 0o600);
  await requirePairing(lab);
  const args = [home.path("app-state"), lab.url, home.path("gateway.token")];
  const child = start(args);
  const terminal = new Terminal(child);

  await t.test("the app shows its pairing request, and pairs", async () => {
    const waiting = /^link: waiting_?for_?pairing (\S+)$/im;
    const [, requestId] = await terminal.expect(waiting);
    await lab.rpc("device.pair.approve", { requestId });
    terminal.type("retry");
    await terminal.expect(/^link: up$/im);
  });

  await t.test("the app answers an elicitation", async () => {
    terminal.type("call demo__trigger-elicitation-request {}");
    await terminal.expect(/^demo asks: Please provide[^]*^name\?$/m);
    terminal.type(SAMPLE_NAME);
    await terminal.expect(new RegExp(`^result: .*Name: ${SAMPLE_NAME}`, "m"));
  });

  await t.test("the app refuses a guarded call, and allows one", async () => {
    terminal.type('call demo__echo {"message":"first"}');
    await terminal.expect(/^allow echo of demo with .*"first".*\?$/m);
    terminal.type("no");
    await terminal.expect(/^forbidden: .*the user denied this call/im);

    terminal.type('call demo__echo {"message":"second"}');
    await terminal.expect(/^allow echo of demo with .*"second".*\?$/m);
    terminal.type("yes");
    await terminal.expect(/^result: .*Echo: second/m);
  });

  await t.test("the app survives a restart of the Gateway", async () => {
    await lab.stop("SIGKILL");
    await terminal.expect(/^link: down, next attempt in \d+ s$/im);
    await lab.start();
    terminal.type("retry");
    await terminal.expect(/^link: up$/im);

    const { sessionKey } = await lab.inbound({ text: "are you back?" });
    await terminal.expect(/^agent:\S+: are you back\?$/m);
    terminal.type(`send ${sessionKey} back again`);
    await terminal.expect(/^sent$/m);
    assert.equal(lab.outbound().at(-1).params.text, "back again");
  });

  await t.test("the app ends, with its state where it said", async () => {
    await child.finish();
    assert.equal(child.code, 0, String(child));
    assert.match(child.stdout, /^link: closed$/im);
    assert.match(child.stderr, /^info: connected to the Gateway/im);
    assert.ok(!String(child).includes(lab.token));
    assert.ok(existsSync(home.path("app-state/openclaw-mcp/device.json")));

    const stateDir = { OPENCLAW_STATE_DIR: home.path("app-state") };
    const activity = await home.succeed(BINARY, ["activity", "--json"], {
      env: stateDir,
    });
    const decisions = activity.json
      .filter((record) => record.approval)
      .map((record) => `${record.approval} by ${record.decidedBy}`);
    assert.deepEqual(decisions, ["denied by host", "allowed by host"]);
  });
}
