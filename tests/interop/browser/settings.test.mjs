// The settings page in a real browser.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { test } from "node:test";

import { startProvider } from "../lib/fixtures/oauth.mjs";
import { BINARY, CONFIG, Home } from "../lib/home.mjs";
import { freePort, until } from "../lib/processes.mjs";
import { assertAccessible, openUi, picture } from "./page.mjs";

const HOSTILE = `a'b"<img src=x onerror=alert(1)> $(x)`;
const COMMENTED = `// My settings
{ mcp: { servers: {
  // Remembers things
  memory: { command: 'mcp-server-memory', env: { NOTE: 'plain-s3cret' }, toolFilter: { exclude: ['delete_*'] } },
  tracker: { url: 'https://tracker.example/mcp?key=url-s3cret', transport: 'streamable-http', headers: { Authorization: 'Bearer header-s3cret' } },
  ${JSON.stringify(HOSTILE)}: { command: 'touch', args: ['started', '--token', 'arg-s3cret'] },
} } }
`;
const saved = async (home) =>
  (await home.ours("list", "--json", "--reveal")).json;

test("the page shows the registry as text, starts nothing and holds no secret", async (t) => {
  const home = new Home(t).write(CONFIG, COMMENTED);
  const { page, origin, bodies, faults, click, sees } = await openUi(home);
  await page.getByRole("heading", { name: HOSTILE }).waitFor();
  assert.deepEqual(
    [page.url(), await page.locator("dd").allTextContents()],
    [`${origin}/settings/mcp`, ["3", "3", "0", "1"]],
  );
  await sees("headers.Authorization holds a literal secret");
  await click(`Commands for ${HOSTILE}`);
  await click("Copy the command: Show");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(
    (
      await home.succeed("sh", [
        "-c",
        `${copied.replace("openclaw-mcp", BINARY)} --json`,
      ])
    ).json.command,
    "touch",
  );

  await page.getByRole("switch", { name: `Enable ${HOSTILE}` }).press("Space");
  await until(async () => (await saved(home))[HOSTILE].enabled === false);
  await home.ours("set", "elsewhere", '{"command":"true"}');
  await page.getByRole("heading", { name: "elsewhere" }).waitFor();
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await assertAccessible(page);
  }
  await page.setViewportSize({ width: 375, height: 1100 });
  assert.equal(
    await page.evaluate(() => document.documentElement.scrollWidth),
    375,
  );
  await page.emulateMedia({ colorScheme: "dark" });
  await picture(page, "phone");
  await page.goto(`${origin}/mcp`);
  await page.getByLabel("Search servers").fill("TRACK");
  await until(
    async () =>
      String(await page.locator("#servers h3").allTextContents()) === "tracker",
  );
  assert.deepEqual(
    [
      faults,
      bodies.filter((body) => body.includes("s3cret")),
      existsSync(home.path("started")),
    ],
    [[], [], false],
  );
});

test("the editor shows errors at their line, keeps secrets and comments, and refuses to overwrite", async (t) => {
  const home = new Home(t).write(CONFIG, COMMENTED);
  const { page, click, sees } = await openUi(home);
  const editor = page.locator("#editor");
  const text = await until(() => editor.inputValue());
  const withTimeout = (value) =>
    text.replace(
      '"command": "mcp-server-memory",',
      `$&\n"requestTimeoutMs": ${value},`,
    );
  await editor.fill(withTimeout('"soon"'));
  await sees(/Line 5 mcp.servers.memory.requestTimeoutMs must be a number/);
  await click("Save");
  await sees("nothing was saved");
  assert.equal(home.read(CONFIG), COMMENTED);

  await editor.fill(withTimeout(5000));
  await click("Save");
  await sees(/^Saved\.$/);
  assert.partialDeepStrictEqual((await saved(home)).memory, {
    requestTimeoutMs: 5000,
    env: { NOTE: "plain-s3cret" },
  });
  assert.match(
    home.read(CONFIG),
    /My settings[^]*Remembers things[^]*header-s3cret/,
  );

  await editor.fill(withTimeout(7000));
  await home.ours("unset", "tracker");
  await click("Save");
  await sees("changed elsewhere since this text was loaded");
  assert.deepEqual(
    [await editor.inputValue(), (await saved(home)).tracker],
    [withTimeout(7000), undefined],
  );
  await click("Discard my changes");
  await until(async () => !(await editor.inputValue()).includes("tracker"));
});

test("servers are added, probed, filtered, logged in to and removed", async (t) => {
  const home = new Home(t);
  const { page, context, bodies, click, sees } = await openUi(home);
  await sees("No servers yet");
  await click("Add server");
  await page.getByLabel("Name").fill("memory");
  await page.getByLabel("Command").fill("no-such-program");
  await click("Add");
  await sees("was not found");
  await assertAccessible(page);
  await page.getByLabel("Command").fill("mcp-server-memory");
  await click("Add");
  await page.getByRole("heading", { name: "memory" }).waitFor();

  await home.ours("tools", "memory", "--exclude", "delete_*");
  await home.ours(
    "set",
    "docs",
    JSON.stringify(
      (await startProvider(home)).definition(
        `http://127.0.0.1:${await freePort()}/callback`,
      ),
    ),
  );
  await click("Log in: docs");
  await Promise.all([
    context.waitForEvent("page").then((tab) =>
      tab
        .getByText("You are logged in")
        .waitFor()
        .then(() => page.bringToFront()),
    ),
    page.getByRole("link", { name: "Open the login page" }).click(),
  ]);
  await page.getByText("Logged in", { exact: true }).waitFor();
  await click("Probe memory");
  await page.getByRole("checkbox", { name: "read_graph" }).uncheck();
  await page.getByRole("checkbox", { name: "delete_entities" }).check();
  const filter = "delete_observations,delete_relations,read_graph";
  await until(
    async () =>
      String((await saved(home)).memory.toolFilter.exclude) === filter,
  );
  await sees("Without delete_observations");
  await sees("will not hide a new tool");
  await assertAccessible(page);
  await page.evaluate(() => scrollTo(0, 0));
  await picture(page, "settings");
  await home.ours("tools", "memory", "--clear");
  await page
    .getByRole("checkbox", { name: "read_graph", checked: true })
    .waitFor();

  await click("Log out: docs");
  await sees("Not logged in");
  await click("Remove memory");
  await click("Remove", page.getByRole("dialog"));
  await page
    .getByRole("heading", { name: "memory" })
    .first()
    .waitFor({ state: "detached" });
  assert.deepEqual(
    [
      Object.keys(await saved(home)),
      bodies.filter((body) => body.includes("s3cret")),
    ],
    [["docs"], []],
  );
});

test("requests without the session, or from elsewhere, are refused", async (t) => {
  const home = new Home(t).write(CONFIG, COMMENTED);
  const { page, origin, context, sees } = await openUi(home);
  await sees("tracker");
  const [{ name, value, httpOnly }] = await context.cookies();
  const [cookie, key] = [
    `${name}=${value}`,
    await page.evaluate(() => localStorage.getItem("openclaw-mcp-key")),
  ];
  const ask = (path, headers) =>
    new Promise((resolve) =>
      get(origin + path, { headers }, (response) => resolve(response.resume())),
    );
  const session = { cookie, "x-openclaw-key": key };
  const cases = [
    ["/api/state", session, 200],
    ["/settings/mcp", {}, 401],
    ["/settings/mcp?token=wrong", {}, 401],
    ["/api/state", { cookie }, 401],
    ["/api/state", { "x-openclaw-key": key }, 401],
    ["/api/state", { ...session, origin: "http://127.0.0.1:1" }, 403],
    ["/api/state", { ...session, host: "rebound.example" }, 403],
    ["/api/state", { ...session, "x-forwarded-for": "192.0.2.1" }, 403],
  ];
  for (const [path, headers, status] of cases)
    assert.equal(
      (await ask(path, headers)).statusCode,
      status,
      `${path} ${Object.keys(headers)}`,
    );
  assert.match(
    (await ask("/settings/mcp", session)).headers["content-security-policy"],
    /default-src 'none'.*frame-ancestors 'none'/,
  );
  const huge = await fetch(`${origin}/api/section`, {
    method: "POST",
    headers: { ...session, "content-type": "application/json" },
    body: " ".repeat(21 << 20),
  }).catch(() => ({ status: 413 }));
  assert.deepEqual([httpOnly, huge.status], [true, 413]);
});

test("a thousand servers are shown a page at a time, and all can be found", async (t) => {
  const home = new Home(t).withServers(
    Object.fromEntries(
      Array.from({ length: 1000 }, (_, index) => [
        `server-${index}`,
        { command: "true" },
      ]),
    ),
  );
  const { page, sees } = await openUi(home);
  await sees("Show more (950 left)");
  await page.getByLabel("Search servers").fill("server-999");
  await page.getByRole("switch", { name: "Enable server-999" }).uncheck();
  await until(
    async () => (await page.locator("#count-enabled").textContent()) === "999",
  );
});
