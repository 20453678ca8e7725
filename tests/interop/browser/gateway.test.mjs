// The settings page in a real browser, against a real Gateway.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { serve } from "../lib/lab/http.mjs";
import { startLab } from "../lib/lab/index.mjs";
import { until } from "../lib/processes.mjs";
import {
  REACT_SERVER,
  assertAppTellsTime,
  runTool,
  sandboxUrl,
} from "./app.mjs";
import { openUi } from "./page.mjs";
import { openVisitorPage } from "./visitor.mjs";

const PUBLIC_ORIGIN = "https://apps.example";
/** The visitor's browser gets a stand-in for it, from this machine. */
const TELEGRAM_WEB = "https://web.telegram.org";
const PUBLIC_SANDBOX = "https://sandbox.example";

const lab = await startLab({
  plugins: {
    entries: { lab: { config: { suppressedText: "suppress this" } } },
  },
});
after(() => lab.close());
const gatewayFlags = ["--url", lab.url, "--token-file", lab.tokenFile];

function disabledServer(...args) {
  return { command: "x", args, enabled: false };
}

async function gatewayServers() {
  const { sourceConfig } = await lab.rpc("config.get", {});
  return sourceConfig.mcp?.servers ?? {};
}

/** Types these servers into the editor, and clicks "Save & Publish". */
async function publish({ page, click, goTo }, servers) {
  await goTo("Config");
  const editor = page.locator("#editor");
  await until(() => editor.inputValue(), "the editor's text");
  await editor.fill(JSON.stringify({ servers }));
  await click("Save & Publish");
}

test("Save & Publish writes the file itself if the Gateway shares it", async (t) => {
  const file = join(lab.stateDir, "openclaw.json");
  writeFileSync(file, `// A comment\n${readFileSync(file, "utf8")}`);
  const env = { OPENCLAW_STATE_DIR: lab.stateDir };
  const ui = await openUi(new Home(t), { env });
  await publish(ui, { theirs: disabledServer("0") });
  await ui.waitForText("reads this file, and has applied it");
  assert.match(readFileSync(file, "utf8"), /^\/\/ A comment[^]*theirs/);
});

test("Save & Publish reports what a Gateway on the same file did", async (t) => {
  const env = { OPENCLAW_STATE_DIR: lab.stateDir, ONLY_HERE: "s3cret" };
  const ui = await openUi(new Home(t), { env });

  await t.test("a variable that it lacks", async () => {
    const server = { ...disabledServer("1"), env: { KEY: "${ONLY_HERE}" } };
    await publish(ui, { theirs: server });
    await ui.waitForText(/cannot use all of it[^]*env\.KEY.*ONLY_HERE/);
  });

  await t.test("a secret that it does not show", async () => {
    await publish(ui, {
      theirs: { ...disabledServer("1"), env: { KEY: "s3cret" } },
    });
    await ui.waitForText(/has applied it.*those were not compared/);
  });

  await t.test("new arguments, which it runs with by then", async () => {
    await publish(ui, { theirs: disabledServer("0") });
    await ui.waitForText(/has applied it\.$/);
    const config = await lab.rpc("config.get", {});
    assert.deepEqual(config.sourceConfig.mcp.servers.theirs.args, ["0"]);
    assert.equal(config.appliedConfigHash, config.configRevisionHash);
  });
});

// The Gateway has the server "theirs" from the tests above.
test("Save & Publish patches a Gateway that has another file", async (t) => {
  const ui = await openUi(new Home(t), { args: gatewayFlags });
  await publish(ui, { a: disabledServer("1", "2"), b: disabledServer("1") });
  await ui.waitForText("keeps servers of its own: theirs");

  await publish(ui, { a: disabledServer("1") });
  await ui.waitForText("patched to match");
  await until(async () => {
    const servers = await gatewayServers();
    return !servers.b;
  }, "the Gateway to drop the server b");
  assert.deepEqual(await gatewayServers(), {
    theirs: disabledServer("0"),
    a: disabledServer("1"),
  });
});

test("Save & Publish names a variable that a patched Gateway lacks", async (t) => {
  const env = { ONLY_HERE: "s3cret" };
  const ui = await openUi(new Home(t), { args: gatewayFlags, env });
  await publish(ui, {
    a: { ...disabledServer(), env: { KEY: "${ONLY_HERE}" } },
  });
  await ui.waitForText(/patched to match[^]*env\.KEY.*ONLY_HERE/);
});

test("Save & Publish says so if the Gateway refuses the token", async (t) => {
  const args = ["--url", lab.url, "--token", "wrong"];
  const ui = await openUi(new Home(t), { args });
  await publish(ui, { c: disabledServer() });
  await ui.waitForText(/Saved, but not published.*AUTH_TOKEN_MISMATCH/);
});

/** Sends the open view, and returns what Telegram was asked to deliver. */
async function sendView({ page, click }, { sessionKey }) {
  const since = lab.outbound().length;
  await page.getByLabel("Conversation").selectOption(sessionKey);
  await click("Send");
  const delivery = await until(() => lab.outbound({ since })[0], "a delivery");
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
  return delivery.params;
}

test("a view that is sent to a conversation", async (t) => {
  const direct = await lab.inbound({ text: "hello" });
  const group = await lab.inbound({ chat: -1003003, text: "hello" });
  const home = new Home(t).write(CONFIG, {
    mcp: {
      apps: { enabled: true, sandboxOrigin: PUBLIC_SANDBOX },
      servers: { react: REACT_SERVER },
    },
  });
  const args = [...gatewayFlags, "--public-origin", PUBLIC_ORIGIN];
  const ui = await openUi(home, { args });
  assert.match(ui.child.stderr, /public internet/);
  await runTool(ui, "react", "get-time");
  await ui.click("Send to conversation");
  const chatClient = await serve(({ searchParams }, _, response) => {
    const size = 'width="900" height="700"';
    response.setHeader("content-type", "text/html");
    response.end(
      `<iframe ${size} src="${searchParams.get("frame")}"></iframe>`,
    );
  });
  t.after(chatClient.close);
  const visitor = await openVisitorPage(home, {
    [TELEGRAM_WEB]: chatClient.url,
    [PUBLIC_ORIGIN]: ui.origin,
    [PUBLIC_SANDBOX]: new URL(await sandboxUrl(ui.page)).origin,
  });

  async function statusOf(url) {
    const response = await visitor.goto(url);
    return response.status();
  }

  await t.test("is a Mini App button in a direct chat", async () => {
    const message = await sendView(ui, direct);
    const [[button]] = message.reply_markup.inline_keyboard;
    assert.equal(button.text, "Open App");
    assert.match(button.web_app.url, /^https:\/\/apps\.example\/app\/\w{64}$/);
  });

  await t.test("is a link that works in a group", async () => {
    const message = await sendView(ui, group);
    const [link] = /https:\/\/apps\.example\/app\/\w+/.exec(message.text);
    await visitor.goto(link);
    await assertAppTellsTime(visitor);
    assert.equal(await statusOf(`${link}0`), 404);
  });

  await t.test("opens in a frame of Telegram's web client alone", async () => {
    const message = await sendView(ui, direct);
    const { url } = message.reply_markup.inline_keyboard[0][0].web_app;
    await visitor.goto(`${TELEGRAM_WEB}/?frame=${url}`);
    await assertAppTellsTime(visitor.frameLocator("iframe"));

    async function ancestorsOf(address) {
      const { headers } = await fetch(address);
      const policy = headers.get("content-security-policy");
      return [
        /frame-ancestors (.*)/.exec(policy)[1],
        headers.get("x-frame-options"),
      ];
    }
    const ticketPage = url.replace(PUBLIC_ORIGIN, ui.origin);
    assert.deepEqual(await ancestorsOf(ticketPage), [TELEGRAM_WEB, null]);
    assert.deepEqual(await ancestorsOf(ui.origin), ["'none'", "DENY"]);
  });

  /** Asserts what the page says of a message that does not reach the chat. */
  async function assertNotSent(text, words) {
    const since = lab.outbound().length;
    await ui.page.getByLabel("Conversation").selectOption(direct.sessionKey);
    await ui.page.getByLabel("Message").fill(text);
    await ui.click("Send");
    await ui.waitForText(words);
    assert.equal(await ui.page.getByText(/^Sent/).count(), 0);
    assert.deepEqual(lab.outbound({ since }), []);
  }

  await t.test("is not called sent if the Gateway suppresses it", async () => {
    await assertNotSent("suppress this", "The Gateway suppressed it");
  });

  await t.test("is not called refused if the Gateway queues it", async () => {
    await assertNotSent(
      "during an outage",
      /has queued it.*Do not send it again/,
    );
  });

  await t.test("is not sent once its view has ended", async () => {
    await home.ours("apps", "disable");
    await assertNotSent("too late", "Nothing was sent. MCP Apps are off.");
  });

  await t.test("does not make the settings page public", async () => {
    const settingsUrl = ui.url.replace(ui.origin, PUBLIC_ORIGIN);
    assert.equal(await statusOf(settingsUrl), 403);
    assert.equal(await statusOf(`${PUBLIC_ORIGIN}/api/state`), 403);
  });
});
