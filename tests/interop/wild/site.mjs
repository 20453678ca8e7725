// A loopback site that stands in for the services behind the servers,
// so that their tools have something to report.
import { createServer } from "node:http";

import { listenOnLoopback } from "../lib/processes.mjs";

const PAGES = {
  "/page.html": "<h1>Beans</h1><p>Sow in spring.</p>",
  // GitLab
  "/api/v4/user": { id: 1, username: "garden-bot" },
  "/api/v4/projects/7/labels": [{ id: 1, name: "needs-review" }],
  // Notion
  "/v1/users/me": { object: "user", type: "bot", name: "Garden bot" },
  // AntV
  "/chart": { success: true, resultObj: "pie.png" },
  // Firecrawl
  "/v2/scrape": { success: true, data: { markdown: "Sow in spring." } },
  // Context7
  "/api/v2/context": "Sow in spring.",
  // Supabase
  "/v1/organizations": [{ id: "garden", slug: "garden", name: "Garden club" }],
  // Jira
  "/rest/api/2/myself": { name: "garden-bot", key: "garden-bot" },
  "/rest/api/2/field": [{ id: "customfield_1", name: "Harvest date" }],
  // Grafana
  "/api/datasources": [{ id: 1, uid: "rain", name: "Rain gauge" }],
};

function respond(request, response) {
  const page = PAGES[request.url.split("?")[0]];
  if (page === undefined) {
    response.writeHead(404).end();
  } else if (typeof page === "string") {
    response.writeHead(200, { "content-type": "text/html" }).end(page);
  } else {
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(page));
  }
}

/** Serves until the home closes, and gives the site's address. */
export async function startSite(home) {
  const server = createServer(respond);
  const port = await listenOnLoopback(server);
  home.onClose(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${port}`;
}
