// The real `oidc-provider`, and an MCP server from the official SDK that asks it about every token.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

import { peer } from "../lib/mcp.mjs";
import { listenOnLoopback } from "../lib/processes.mjs";

const suitePackage = createRequire(`${process.env.SUITE_PACKAGES}/`);
const { Provider, errors } = suitePackage("oidc-provider");

const sdk = (path) => peer(`@modelcontextprotocol/sdk/server/${path}.js`);
const { InvalidTokenError } = sdk("auth/errors");
const { requireBearerAuth } = sdk("auth/middleware/bearerAuth");
const { createMcpExpressApp } = sdk("express");
const { McpServer } = sdk("mcp");
const { StreamableHTTPServerTransport } = sdk("streamableHttp");

const SCOPE = "notes:read";
const MAX_BROWSER_STEPS = 12;

async function startHttpServer(home) {
  const server = createServer();
  const port = await listenOnLoopback(server);
  home.onClose(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${port}` };
}

/** How the client of a token request proved who it is. */
function authenticationOf(context) {
  if (context.get("authorization")) return "client_secret_basic";
  if (context.oidc.params.client_secret) return "client_secret_post";
  return "none";
}

/** Its one tool, `whoami`, names the person whose token came with the call. */
function mcpServer({ url, issuer, verifyAccessToken }) {
  const metadataPath = "/.well-known/oauth-protected-resource/mcp";
  const guard = requireBearerAuth({
    verifier: { verifyAccessToken },
    requiredScopes: [SCOPE],
    resourceMetadataUrl: new URL(metadataPath, url).href,
  });
  const app = createMcpExpressApp();
  app.get(metadataPath, (request, response) => {
    response.json({
      resource: url,
      authorization_servers: [issuer],
      scopes_supported: [SCOPE],
    });
  });
  app.all("/mcp", guard, async (request, response) => {
    const server = new McpServer({ name: "notes", version: "1" });
    server.registerTool("whoami", {}, ({ authInfo }) => ({
      content: [{ type: "text", text: authInfo.extra.person }],
    }));
    const transport = new StreamableHTTPServerTransport();
    response.on("close", () => server.close());
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  return app;
}

/**
 * Starts both servers, each on its own origin.
 * With a `client`, the provider registers no others,
 * and offers only that client's way to authenticate.
 * With `knowsResource: false` it refuses every `resource` parameter, as by default.
 */
export async function startOidc(home, { client, knowsResource = true } = {}) {
  const authorization = await startHttpServer(home);
  const resource = await startHttpServer(home);
  const oidc = {
    url: `${resource.origin}/mcp`,
    /** The lifetime of the access tokens that are issued from now on. */
    tokenSeconds: 3600,
    /** How long the token endpoint waits before it reads a request. */
    tokenDelayMs: 0,
    /** While this is set, the token endpoint answers with 503. */
    isDown: false,
    /** The ids of the clients that registered. */
    registered: [],
    /** The token requests that were granted. */
    granted: [],
    /** The error codes of the token requests that were refused. */
    refused: [],
  };

  function getResourceServerInfo(context, indicator) {
    if (!knowsResource || indicator !== oidc.url) {
      throw new errors.InvalidTarget();
    }
    return { scope: SCOPE, audience: oidc.url };
  }

  const provider = new Provider(authorization.origin, {
    scopes: ["openid", "offline_access", SCOPE],
    ttl: { AccessToken: () => oidc.tokenSeconds },
    // By default only the refresh tokens of public clients rotate each time.
    rotateRefreshToken: true,
    features: {
      registration: { enabled: !client },
      resourceIndicators: { getResourceServerInfo },
    },
    ...(client && {
      clients: [client],
      clientAuthMethods: [client.token_endpoint_auth_method],
    }),
  });
  provider.use(async (context, next) => {
    if (context.path !== "/token") return next();
    if (oidc.isDown) {
      context.status = 503;
      return;
    }
    await sleep(oidc.tokenDelayMs);
    return next();
  });
  provider.on("registration_create.success", (context, { clientId }) => {
    oidc.registered.push(clientId);
  });
  provider.on("grant.success", (context) => {
    oidc.granted.push({
      type: context.oidc.params.grant_type,
      authentication: authenticationOf(context),
      grantId: context.oidc.entities.Grant.jti,
      accessToken: context.body.access_token,
      refreshToken: context.body.refresh_token,
    });
  });
  provider.on("grant.error", (context, { error }) => oidc.refused.push(error));

  async function verifyAccessToken(token) {
    const found = await provider.AccessToken.find(token);
    const isValid =
      found &&
      !found.isExpired &&
      (await provider.Grant.find(found.grantId)) &&
      (found.aud === oidc.url || !knowsResource);
    if (!isValid) throw new InvalidTokenError("The token is not valid here");
    return {
      token,
      clientId: found.clientId,
      scopes: [...found.scopes],
      expiresAt: found.exp,
      extra: { person: found.accountId },
    };
  }

  authorization.server.on("request", provider.callback());
  resource.server.on(
    "request",
    mcpServer({ url: oidc.url, issuer: provider.issuer, verifyAccessToken }),
  );

  const latest = () => oidc.granted.at(-1);
  return Object.assign(oidc, {
    refreshes: () =>
      oidc.granted.filter(({ type }) => type === "refresh_token"),
    async hasTokenExpired() {
      const found = await provider.AccessToken.find(latest().accessToken);
      return !found || found.isExpired;
    },
    revokeToken: () =>
      provider.AccessToken.adapter.destroy(latest().accessToken),
    revokeGrant: () => provider.Grant.adapter.destroy(latest().grantId),
    forgetClient: () => provider.Client.adapter.destroy(oidc.registered.at(-1)),
  });
}

/**
 * Does what a person does in a browser: signs in, consents, and returns to the callback.
 * Without a `person`, it follows the provider's link that cancels.
 */
export async function browse(authorizationUrl, person) {
  const provider = new URL(authorizationUrl).origin;
  const cookies = new Map();
  let url = new URL(authorizationUrl);
  let form;
  for (let step = 0; step < MAX_BROWSER_STEPS; step++) {
    if (url.origin !== provider) {
      await fetch(url);
      return;
    }
    const response = await fetch(url, {
      method: form ? "POST" : "GET",
      body: form,
      headers: { cookie: [...cookies.values()].join("; ") },
      redirect: "manual",
    });
    for (const header of response.headers.getSetCookie()) {
      const [cookie] = header.split(";");
      cookies.set(cookie.split("=")[0], cookie);
    }
    const page = await response.text();
    assert.ok(response.status < 400, page);

    form = undefined;
    if (response.headers.has("location")) {
      url = new URL(response.headers.get("location"), url);
    } else if (person) {
      const [, action] = /<form[^>]* action="([^"]+)"/.exec(page);
      const [, prompt] = /name="prompt" value="(\w+)"/.exec(page);
      url = new URL(action, url);
      form = new URLSearchParams({ prompt, login: person, password: "any" });
    } else {
      url = new URL(/href="([^"]+\/abort)"/.exec(page)[1], url);
    }
  }
  assert.fail("The provider never sent the browser back.");
}
