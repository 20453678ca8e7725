// Logins from the settings page, at the real `oidc-provider`.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";

import { startOidc } from "../lib/fixtures/oidc-provider.mjs";
import { CONFIG, Home } from "../lib/home.mjs";
import { freePort } from "../lib/processes.mjs";
import { assertAccessible, openUi } from "./page.mjs";
import { editServers } from "./registry.mjs";

async function callbackUrl() {
  return `http://127.0.0.1:${await freePort()}/callback`;
}

/** Follows the page's link to the provider, signs in there, and consents. */
async function signIn({ page, context }, person) {
  const opened = context.waitForEvent("page");
  await page.getByRole("link", { name: "Open the login page" }).click();
  const tab = await opened;
  await tab.locator("[name=login]").fill(person);
  await tab.locator("[name=password]").fill("any");
  await tab.getByRole("button", { name: "Sign-in" }).click();
  await tab.getByRole("button", { name: "Continue" }).click();
  await tab.getByText("You are logged in").waitFor();
  await tab.close();
  // The provider would take the next login for the same person's.
  await context.clearCookies({ name: /^_session/ });
  await page.bringToFront();
}

async function whoami(home, server) {
  const call = await home.ours("call", server, "whoami");
  return call.stdout.trim();
}

/** The files of OpenClaw's database that hold one of these texts. */
function filesHolding(home, texts) {
  const directory = home.path(".openclaw/state");
  return readdirSync(directory).filter((name) => {
    const bytes = readFileSync(`${directory}/${name}`);
    return texts.some((text) => bytes.includes(text));
  });
}

test("a server that uses OAuth", async (t) => {
  const home = new Home(t);
  const oidc = await startOidc(home);
  const ui = await openUi(home);
  const { page, click, waitForText } = ui;
  const dialog = page.getByRole("dialog");
  const redirectUrl = await callbackUrl();

  await t.test("is added, then logged in to, and then probed", async () => {
    await click("Add server");
    await dialog.getByLabel("Name").fill("notes");
    await dialog.getByLabel("Transport").selectOption("");
    await dialog.getByLabel("URL").fill(oidc.url);
    await dialog.getByLabel("Log in with OAuth").check();
    await dialog.getByText("More settings").click();
    await dialog.getByLabel("OAuth redirect address").fill(redirectUrl);
    await click("Add");
    await waitForText("It has not been tried, as it needs a login first.");
    await waitForText("Open the login page");
    await assertAccessible(page);
    await signIn(ui, "first");
    await waitForText("It answered, with 1 tool.");
    assert.equal(await whoami(home, "notes"), "first");
  });

  await t.test(
    "keeps its login and its comments when it is renamed",
    async () => {
      const text = home.read(CONFIG).replace('"url"', '// At work\n"url"');
      home.write(CONFIG, text);
      await editServers(ui, ({ notes }) => ({ work: notes }));
      assert.equal(await whoami(home, "work"), "first");
      assert.match(home.read(CONFIG), /"work": {\s+\/\/ At work/);
    },
  );

  await t.test("keeps its own login when two swap their names", async () => {
    await editServers(ui, ({ work }) => ({ work, home: work }));
    await ui.goTo("Servers");
    await click("Log in: home");
    await signIn(ui, "second");
    await editServers(ui, ({ work, home }) => ({ work: home, home: work }));
    assert.equal(await whoami(home, "work"), "second");
    assert.equal(await whoami(home, "home"), "first");
    assert.match(home.read(CONFIG), /"home": {\s+\/\/ At work/);
  });

  await t.test("leaves no token in the database after a logout", async () => {
    const [first, second] = oidc.granted.map(({ accessToken, refreshToken }) =>
      [accessToken, refreshToken].filter(Boolean),
    );
    assert.deepEqual(filesHolding(home, first), ["openclaw.sqlite"]);
    await ui.goTo("Servers");
    await click("Log out: home");
    await page.getByRole("button", { name: "Log in: home" }).waitFor();
    assert.deepEqual(filesHolding(home, first), []);

    // While a Gateway has the file open, SQLite keeps its old pages.
    const other = new DatabaseSync(
      home.path(".openclaw/state/openclaw.sqlite"),
    );
    other.prepare("SELECT count(*) FROM mcp_oauth_stores").get();
    home.onClose(() => other.close());
    await click("Log out: work");
    await page.getByRole("button", { name: "Log in: work" }).waitFor();
    assert.deepEqual(filesHolding(home, second), []);
  });

  assert.deepEqual(ui.scriptErrors, []);
});

test("a provider that registers no clients is logged in to with options", async (t) => {
  const home = new Home(t);
  const redirectUrl = await callbackUrl();
  const client = {
    client_id: "by-hand",
    client_secret: "s3cret",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "client_secret_basic",
  };
  const { url } = await startOidc(home, { client });
  home.withServers({
    notes: {
      url,
      transport: "streamable-http",
      auth: "oauth",
      oauth: { redirectUrl },
    },
  });
  const ui = await openUi(home);
  await ui.click("Log in: notes");
  await ui.waitForText('give its id and secret under "Login options"');

  await ui.click("Login options for notes");
  await ui.page.getByLabel("Client id").fill(client.client_id);
  await ui.page.getByLabel("Client secret").fill(client.client_secret);
  await assertAccessible(ui.page);
  await ui.click("Log in", ui.page.getByRole("dialog"));
  await signIn(ui, "first");
  assert.equal(await whoami(home, "notes"), "first");
});
