// MCP Apps in a real browser, and the page against a real Gateway.
import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";

import { CONFIG, Home } from "../lib/home.mjs";
import { serve } from "../lib/lab/http.mjs";
import { startLab } from "../lib/lab/index.mjs";
import { until } from "../lib/processes.mjs";
import { browser, openUi, picture } from "./page.mjs";

const react = { command: "mcp-server-basic-react", args: ["--stdio"] };
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/;
const appIn = (page) => page.frameLocator("iframe").frameLocator("iframe");

async function run({ page, click }, server, tool, fields = {}) {
  await click(`Probe ${server}`);
  await click(`Run ${tool}`);
  for (const [name, value] of Object.entries(fields))
    await page.locator(`dialog [name=${name}]`).fill(value);
  await click("Run", page.getByRole("dialog"));
}

async function assertTellsTime(app) {
  const shown = () => app.getByText(TIME).textContent();
  const first = await shown();
  await app.getByRole("button", { name: "Get Server Time" }).click();
  await until(async () => (await shown()) !== first, "a new time");
}

test("the official App renders and calls its tool, and is rebuilt read-only after a restart", async (t) => {
  const home = new Home(t).withServers({ react });
  await home.ours("apps", "enable");
  const first = await openUi(home);
  await run(first, "react", "get-time");
  await assertTellsTime(appIn(first.page));
  await picture(first.page, "app");
  const record = ".openclaw/openclaw-mcp/app-views.json";
  assert.deepEqual(
    [
      statSync(home.path(record)).mode & 0o777,
      Object.keys(JSON.parse(home.read(record)).views[0]),
    ],
    [0o600, ["server", "tool", "resourceUri", "toolCallId"]],
  );
  await first.ui.stop();

  const { page, click, sees } = await openUi(home);
  await click("react · get-time");
  await appIn(page).getByRole("button", { name: "Get Server Time" }).click();
  await appIn(page).getByText("[ERROR]").waitFor();
  const sandbox = await page.locator("iframe").getAttribute("src");
  assert.equal((await fetch(new URL("/api/state", sandbox))).status, 404);
  await home.ours("apps", "disable");
  await sees("This view has ended");
  await until(
    () =>
      fetch(sandbox).then(
        () => false,
        () => true,
      ),
    "the sandbox to close",
  );
});

test("a hostile App gets only what it declared and what is meant for it", async (t) => {
  const [home, reached] = [new Home(t), []];
  const [declared, undeclared] = await Promise.all(
    ["declared", "undeclared"].map((name) => serve(() => reached.push(name))),
  );
  t.after(() => Promise.all([declared.close(), undeclared.close()]));
  const hostile = {
    command: "node",
    args: [
      join(import.meta.dirname, "hostile-app.mjs"),
      declared.url,
      undeclared.url,
    ],
    toolFilter: { exclude: ["filtered"] },
  };
  home.write(CONFIG, {
    mcp: {
      apps: { enabled: true },
      servers: { hostile, other: { command: "mcp-server-everything" } },
    },
  });
  const ui = await openUi(home);
  await run(ui, "hostile", "show", {
    ui: ui.origin,
    declared: declared.url,
    undeclared: undeclared.url,
  });
  assert.deepEqual(
    [
      await appIn(ui.page)
        .getByText(/^succeeded/)
        .textContent(),
      reached,
    ],
    ["succeeded: declared for_apps.", ["declared"]],
  );
  await until(() => existsSync(home.path("begun")));
  await ui.click("Close");
  await until(
    () => existsSync(home.path("cancelled")),
    "the teardown to reach the server",
  );
});

describe("with a real Gateway", () => {
  let lab;
  before(async () => (lab = await startLab()));
  after(() => lab.close());
  const flags = () => ["--url", lab.url, "--token-file", lab.tokenFile];
  const theirServers = async () =>
    (await lab.rpc("config.get", {})).sourceConfig.mcp?.servers ?? {};

  async function publish({ page, click, sees }, servers, outcome) {
    await until(() => page.locator("#editor").inputValue());
    await page.locator("#editor").fill(JSON.stringify({ servers }));
    await click("Save & Publish");
    await sees(outcome);
  }

  test("Save & Publish writes a shared file itself, and patches a Gateway that has another", async (t) => {
    const file = join(lab.stateDir, "openclaw.json");
    writeFileSync(file, `// A comment\n${readFileSync(file, "utf8")}`);
    const shared = await openUi(new Home(t), {
      env: { OPENCLAW_STATE_DIR: lab.stateDir },
    });
    await publish(
      shared,
      { theirs: { command: "x", enabled: false } },
      "reads this file, and has applied it",
    );
    assert.match(readFileSync(file, "utf8"), /^\/\/ A comment[^]*theirs/);

    const apart = await openUi(new Home(t), { args: flags() });
    const off = (...args) => ({ command: "x", args, enabled: false });
    await publish(
      apart,
      { a: off("1", "2"), b: off("1") },
      "keeps servers of its own: theirs",
    );
    await publish(apart, { a: off("1") }, "patched to match");
    await until(async () => !(await theirServers()).b);
    assert.deepEqual(await theirServers(), {
      theirs: { command: "x", enabled: false },
      a: off("1"),
    });
    await publish(
      await openUi(new Home(t), {
        args: ["--url", lab.url, "--token", "wrong"],
      }),
      { c: off() },
      /Saved, but not published.*AUTH_TOKEN_MISMATCH/,
    );
  });

  test("a direct chat gets a Mini App button, and a group a link that works", async (t) => {
    const [direct, group] = [
      await lab.inbound({ text: "hello" }),
      await lab.inbound({ chat: -1003003, text: "hello" }),
    ];
    const [PUBLIC, SANDBOX] = [
      "https://apps.example",
      "https://sandbox.example",
    ];
    const home = new Home(t).write(CONFIG, {
      mcp: {
        apps: { enabled: true, sandboxOrigin: SANDBOX },
        servers: { react },
      },
    });
    const ui = await openUi(home, {
      args: [...flags(), "--public-origin", PUBLIC],
    });
    assert.match(ui.ui.stderr, /public internet/);
    await run(ui, "react", "get-time");
    await ui.click("Send to conversation");
    async function sendTo({ sessionKey }) {
      const since = lab.outbound().length;
      await ui.page.getByLabel("Conversation").selectOption(sessionKey);
      await ui.click("Send");
      const { params } = await until(() => lab.outbound({ since })[0]);
      await ui.page.locator("[aria-busy]").waitFor({ state: "detached" });
      return params;
    }
    const { text, web_app } = (await sendTo(direct)).reply_markup
      .inline_keyboard[0][0];
    assert.deepEqual(
      [text, /^https:\/\/apps\.example\/app\/\w{64}$/.test(web_app.url)],
      ["Open App", true],
    );
    const [link] = /https:\/\/apps\.example\/app\/\w+/.exec(
      (await sendTo(group)).text,
    );

    // The browser's own routing stands in for a reverse proxy.
    const local = {
      [PUBLIC]: ui.origin,
      [SANDBOX]: new URL(await ui.page.locator("iframe").getAttribute("src"))
        .origin,
    };
    const visitor = await browser.newPage();
    home.onClose(() => visitor.close());
    await visitor.route(/./, (route) => {
      const [asked, url] = [route.request(), new URL(route.request().url())];
      const options = {
        method: asked.method(),
        headers: { ...asked.headers(), host: url.host },
      };
      request(
        local[url.origin] + url.pathname + url.search,
        options,
        async (answer) => {
          route.fulfill({
            status: answer.statusCode,
            headers: answer.headers,
            body: Buffer.concat(await answer.toArray()),
          });
        },
      ).end(asked.postData() ?? undefined);
    });
    await visitor.goto(link);
    await assertTellsTime(appIn(visitor));
    const statuses = [];
    for (const url of [
      ui.url.replace(ui.origin, PUBLIC),
      `${PUBLIC}/api/state`,
      `${link}0`,
    ])
      statuses.push((await visitor.goto(url)).status());
    assert.deepEqual(statuses, [403, 403, 404]);
  });
});
