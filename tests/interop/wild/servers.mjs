// The servers that this suite tries.
//
// name       What the server is saved as.
// npm, pypi  The package, and then its SDK where the package leaves that version open.
// sdk        The SDK that the installed files hold.
// transport  `stdio`, `streamable-http` or `sse`.
// path       Where a server that is not on stdio listens, on a loopback port.
// command    A program of the package with its arguments, and `env` its variables.
// headers    What the entry sends to a server that wants a token.
// refusal    What that server says without the token.
// files      What the scratch home holds beforehand, and `before` a command that runs there first.
// call       A harmless tool with its arguments, and the `answer` to it or the `error` in its place.
//
// {home} is the scratch home, {port} the server's port, and {site} the address of `site.mjs`.
// No server may reach another machine: turn off its telemetry and its check for updates.
// `@azure/mcp` is left out because it asks the cloud's metadata address at each start.
// A server that can only listen on every interface runs on stdio.
import { join } from "node:path";

const TYPESCRIPT_1 = "@modelcontextprotocol/sdk@1.32.3";
const TYPESCRIPT_2 = "@modelcontextprotocol/server@2.6.0";
const PYTHON_2 = "mcp==2.4.1";
const NO_FASTMCP_UPDATES = { FASTMCP_CHECK_FOR_UPDATES: "off" };

const fromNpm = [
  {
    name: "youtube",
    npm: ["@kimtaeyoon83/mcp-server-youtube-transcript@0.1.1"],
    sdk: "TypeScript 0.6.0",
    transport: "stdio",
    command: ["mcp-server-youtube-transcript"],
    call: ["get_transcript", { url: "no-id", lang: "en" }],
    error: /Invalid YouTube video ID: no-id/,
  },
  {
    name: "github",
    npm: ["@modelcontextprotocol/server-github@2025.4.8"],
    sdk: "TypeScript 1.0.1",
    transport: "stdio",
    command: ["mcp-server-github"],
    env: { GITHUB_PERSONAL_ACCESS_TOKEN: "dummy-token" },
  },
  {
    name: "slack",
    npm: ["@modelcontextprotocol/server-slack@2025.4.25"],
    sdk: "TypeScript 1.0.1",
    transport: "stdio",
    command: ["mcp-server-slack"],
    env: { SLACK_BOT_TOKEN: "dummy-token", SLACK_TEAM_ID: "T0000000" },
    call: ["slack_get_user_profile", { user_id: "" }],
    answer: /Missing required argument: user_id/,
  },
  {
    name: "everything",
    npm: ["@modelcontextprotocol/server-everything@2026.8.31", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "stdio",
    command: ["mcp-server-everything"],
    call: ["get-sum", { a: 2, b: 40 }],
    answer: /is 42/,
  },
  {
    name: "filesystem",
    npm: ["@modelcontextprotocol/server-filesystem@2026.8.31", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "stdio",
    command: ["mcp-server-filesystem", "{home}"],
    files: { "note.txt": "Grüße, 世界\nsecond line\n" },
    call: ["read_text_file", { path: "{home}/note.txt", head: 1 }],
    answer: /^Grüße, 世界\s*$/,
  },
  {
    name: "thinking",
    npm: [
      "@modelcontextprotocol/server-sequential-thinking@2026.8.31",
      TYPESCRIPT_1,
    ],
    sdk: "TypeScript 1.32.3",
    transport: "stdio",
    command: ["mcp-server-sequential-thinking"],
    call: [
      "sequentialthinking",
      {
        thought: "Begin",
        thoughtNumber: 1,
        totalThoughts: 3,
        nextThoughtNeeded: false,
      },
    ],
    answer: /"totalThoughts": 3,\s+"nextThoughtNeeded": false/,
  },
  {
    name: "eslint",
    npm: ["@eslint/mcp@0.3.13", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "stdio",
    command: ["mcp"],
    files: {
      "eslint.config.mjs": 'export default [{ rules: { "no-var": 2 } }];',
      "old.js": "var count = 1;",
    },
    call: ["lint-files", { filePaths: ["{home}/old.js"] }],
    answer: /Unexpected var, use let or const instead/,
  },
  {
    name: "gitlab",
    npm: ["@zereight/mcp-gitlab@2.1.64", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "streamable-http",
    path: "/mcp",
    command: ["mcp-gitlab"],
    env: {
      STREAMABLE_HTTP: "true",
      REMOTE_AUTHORIZATION: "true",
      HOST: "127.0.0.1",
      PORT: "{port}",
      GITLAB_API_URL: "{site}/api/v4",
      GITLAB_DISABLE_VERSION_CHECK: "true",
    },
    headers: { Authorization: "Bearer dummy-token-of-a-usual-length" },
    refusal: /Please provide Private-Token/,
    call: ["list_labels", { project_id: "7" }],
    answer: /needs-review/,
  },
  {
    name: "notion",
    npm: ["@notionhq/notion-mcp-server@2.5.2", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "streamable-http",
    path: "/mcp",
    command: ["notion-mcp-server", "--transport", "http", "--port", "{port}"],
    env: {
      AUTH_TOKEN: "listener-token",
      // With NOTION_TOKEN in its place, the server would look the token up at Notion.
      OPENAPI_MCP_HEADERS: '{"Authorization": "Bearer dummy-token"}',
      BASE_URL: "{site}",
    },
    headers: { Authorization: "Bearer listener-token" },
    refusal: /Missing bearer token/,
    call: ["API-get-self", {}],
    answer: /Garden bot/,
  },
  {
    name: "chart",
    npm: ["@antv/mcp-server-chart@0.9.10", TYPESCRIPT_1],
    sdk: "TypeScript 1.32.3",
    transport: "sse",
    path: "/sse",
    command: [
      "mcp-server-chart",
      ...["--transport", "sse", "--host", "127.0.0.1", "--port", "{port}"],
    ],
    env: { VIS_REQUEST_SERVER: "{site}/chart" },
    call: ["generate_pie_chart", { data: [{ category: "tea", value: 3 }] }],
    answer: /pie\.png/,
  },
  {
    name: "figma",
    npm: ["figma-developer-mcp@0.13.2"],
    sdk: "TypeScript 1.29.0",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "figma-developer-mcp",
      ...["--no-telemetry", "--host", "127.0.0.1", "--port", "{port}"],
    ],
    env: { FIGMA_API_KEY: "dummy-token" },
    call: ["get_figma_data", { fileKey: "not a key" }],
    error: /File key must be alphanumeric/,
  },
  {
    name: "playwright",
    npm: ["@playwright/mcp@0.0.83"],
    sdk: "TypeScript 1.29.0, bundled",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "playwright-mcp",
      ...["--headless", "--host", "127.0.0.1", "--port", "{port}"],
      ...["--allowed-hosts", "127.0.0.1:{port}"],
      ...["--executable-path", "{home}/no-browser"],
    ],
    call: ["browser_snapshot", {}],
    error: /executable doesn't exist at \S+no-browser/,
  },
  {
    name: "nx",
    npm: ["nx-mcp@0.25.0"],
    sdk: "TypeScript 1, bundled",
    transport: "stdio",
    // It declares resources, but has no method that lists them.
    command: ["nx-mcp", "--disableTelemetry"],
  },
  {
    name: "firecrawl",
    npm: ["firecrawl-mcp@3.26.0", TYPESCRIPT_1],
    sdk: "fastmcp 4.3.2 for TypeScript",
    transport: "streamable-http",
    path: "/mcp",
    command: ["firecrawl-mcp"],
    env: {
      HTTP_STREAMABLE_SERVER: "true",
      HOST: "127.0.0.1",
      PORT: "{port}",
      FIRECRAWL_API_KEY: "dummy-token",
      FIRECRAWL_API_URL: "{site}",
    },
    call: ["firecrawl_scrape", { url: "{site}/page.html" }],
    answer: /Sow in spring/,
  },
  {
    name: "monitor",
    npm: ["@modelcontextprotocol/server-system-monitor@2.0.3"],
    sdk: "TypeScript 2.0.0",
    transport: "stdio",
    command: ["mcp-system-monitor-server", "--stdio"],
    call: ["get-system-info", {}],
    answer: new RegExp(`"platform":"${process.platform} ${process.arch}"`),
  },
  {
    name: "context7",
    npm: ["@upstash/context7-mcp@4.1.1"],
    sdk: "TypeScript 2.0.0",
    transport: "stdio",
    command: ["context7-mcp"],
    env: { CONTEXT7_API_URL: "{site}/api" },
    call: ["query-docs", { libraryId: "/garden/beans", query: "when" }],
    answer: /Sow in spring/,
  },
  {
    name: "devtools",
    npm: ["chrome-devtools-mcp@1.11.0"],
    sdk: "TypeScript 2.3.1, bundled",
    transport: "stdio",
    command: ["chrome-devtools-mcp", "--no-usage-statistics"],
    env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "true" },
  },
  {
    name: "supabase",
    npm: ["@supabase/mcp-server-supabase@0.13.0", TYPESCRIPT_2],
    sdk: "TypeScript 2.6.0",
    transport: "stdio",
    // The feature `docs` would fetch a schema to describe its tool.
    command: [
      "mcp-server-supabase",
      ...["--api-url", "{site}", "--features", "account,database"],
    ],
    env: { SUPABASE_ACCESS_TOKEN: "dummy-token" },
    call: ["list_organizations", {}],
    answer: /Garden club/,
  },
  {
    name: "dbhub",
    npm: ["@bytebase/dbhub@1.4.0", TYPESCRIPT_2],
    sdk: "TypeScript 2.6.0",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "dbhub",
      ...["--transport", "http", "--host", "127.0.0.1", "--port", "{port}"],
      ...["--dsn", "sqlite:///:memory:"],
    ],
    call: ["execute_sql", { sql: "SELECT 6 * 7 AS answer" }],
    answer: /"answer": ?"?42/,
  },
  {
    name: "kubernetes",
    npm: ["kubernetes-mcp-server@0.0.67"],
    sdk: "Go 1.8.0",
    transport: "stdio",
    command: ["kubernetes-mcp-server"],
    files: {
      ".kube/config": {
        apiVersion: "v1",
        kind: "Config",
        "current-context": "garden",
        contexts: [{ name: "garden", context: { cluster: "garden" } }],
        clusters: [{ name: "garden", cluster: { server: "{site}" } }],
      },
    },
    call: ["configuration_view", { minified: true }],
    answer: /current-context: garden/,
  },
  {
    name: "sheets",
    npm: ["@negokaz/excel-mcp-server@0.12.0"],
    sdk: "mcp-go 0.34.0",
    transport: "stdio",
    command: ["excel-mcp-server"],
    call: ["excel_describe_sheets", { fileAbsolutePath: "{home}/none.xlsx" }],
    error: /none\.xlsx: no such file/,
  },
];

const fromPypi = [
  {
    name: "sqlite",
    // The SDK of this release's time does not start on the current pydantic.
    pypi: ["mcp-server-sqlite==2025.4.25", "mcp==1.6.0", "pydantic==2.11.3"],
    sdk: "Python 1.6.0, low-level",
    transport: "stdio",
    command: ["mcp-server-sqlite", "--db-path", "{home}/test.db"],
    call: ["read_query", { query: "SELECT 6 * 7 AS answer" }],
    answer: /'answer': 42/,
  },
  {
    name: "powerpoint",
    pypi: ["office-powerpoint-mcp-server==2.0.7", "mcp==1.30.0"],
    sdk: "Python 1.30.0, its FastMCP",
    transport: "stdio",
    command: ["ppt_mcp_server"],
    call: ["create_presentation", { id: "007" }],
    answer: /Created new presentation with ID: 007/,
  },
  {
    name: "time",
    pypi: ["mcp-server-time==2026.10.19", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "stdio",
    command: ["mcp-server-time"],
    call: [
      "convert_time",
      { source_timezone: "UTC", time: "12:00", target_timezone: "Asia/Tokyo" },
    ],
    answer: /T21:00:00\+09:00/,
  },
  {
    name: "git",
    pypi: ["mcp-server-git==2026.10.19", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "stdio",
    command: ["mcp-server-git"],
    files: { "garden/beans.txt": "" },
    before: ["git", "init", "garden"],
    call: ["git_status", { repo_path: "{home}/garden" }],
    answer: /Untracked files[^]*beans\.txt/,
  },
  {
    name: "fetch",
    pypi: ["mcp-server-fetch==2026.10.24", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "stdio",
    command: ["mcp-server-fetch", "--allow-private-ips"],
    // Without `raw`, the server would run `npm install` to get its HTML reader.
    call: ["fetch", { url: "{site}/page.html", raw: true }],
    answer: /<h1>Beans<\/h1>/,
  },
  {
    name: "aws-docs",
    pypi: ["awslabs.aws-documentation-mcp-server==1.2.3", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "stdio",
    command: ["awslabs.aws-documentation-mcp-server"],
    call: ["read_documentation", { url: "{site}/page.html" }],
    error: /URL must be from list of supported domains/,
  },
  {
    name: "excel",
    pypi: ["excel-mcp-server==2.2.2", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "excel-mcp-server",
      ...["streamable-http", "--allow-dir", "{home}"],
      ...["--host", "127.0.0.1", "--port", "{port}"],
    ],
    call: ["create_workbook", { path: "plan.xlsx", overwrite: true }],
    answer: /plan\.xlsx/,
  },
  {
    name: "markitdown",
    pypi: ["markitdown-mcp==0.0.1a8", PYTHON_2],
    sdk: "Python 2.4.1",
    transport: "sse",
    path: "/sse",
    command: ["markitdown-mcp", "--http", "--port", "{port}"],
    env: { ORT_DISABLE_TELEMETRY: "1" },
    call: ["convert_to_markdown", { uri: "{site}/page.html" }],
    answer: /# Beans\s+Sow in spring/,
  },
  {
    name: "word",
    pypi: ["office-word-mcp-server==1.1.11", "fastmcp==2.14.1", "mcp==1.30.0"],
    sdk: "FastMCP 2.14.1",
    transport: "stdio",
    // It prints lines that are not JSON to stdout.
    command: ["word_mcp_server"],
    env: NO_FASTMCP_UPDATES,
    call: ["create_document", { filename: "{home}/plan.docx" }],
    answer: /plan\.docx created successfully/,
  },
  {
    name: "atlassian",
    pypi: ["mcp-atlassian==0.23.1", "fastmcp==3.4.17", "mcp==1.30.0"],
    sdk: "FastMCP 3.4.17",
    transport: "sse",
    path: "/sse",
    command: [
      "mcp-atlassian",
      ...["--transport", "sse", "--host", "127.0.0.1", "--port", "{port}"],
    ],
    env: {
      ...NO_FASTMCP_UPDATES,
      JIRA_URL: "{site}",
      JIRA_PERSONAL_TOKEN: "dummy-token",
    },
    headers: { Authorization: "Token dummy-token" },
    refusal: /no Atlassian credentials were provided/,
    call: ["jira_search_fields", { keyword: "harvest" }],
    answer: /Harvest date/,
  },
  {
    name: "motherduck",
    pypi: ["mcp-server-motherduck==1.1.0", "fastmcp==4.2.11", PYTHON_2],
    sdk: "FastMCP 4.2.11",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "mcp-server-motherduck",
      ...["--transport", "http", "--host", "127.0.0.1", "--port", "{port}"],
      ...["--db-path", ":memory:", "--read-write"],
    ],
    env: NO_FASTMCP_UPDATES,
    call: ["execute_query", { sql: "SELECT 6 * 7 AS answer" }],
    answer: /"answer"[^]*\b42\b/,
  },
  {
    name: "grafana",
    pypi: ["mcp-grafana==2.1.1"],
    sdk: "Go 1.8.0",
    transport: "streamable-http",
    path: "/mcp",
    command: [
      "mcp-grafana",
      ...["-transport", "streamable-http", "-address", "127.0.0.1:{port}"],
      ...["-usage-stats", "disabled"],
    ],
    env: {
      GRAFANA_URL: "{site}",
      GRAFANA_SERVICE_ACCOUNT_TOKEN: "dummy-token",
    },
    call: ["list_datasources", {}],
    answer: /Rain gauge/,
  },
];

function chosen(all) {
  const names = process.env.WILD_SERVERS?.split(",");
  if (!names) return all;
  return names.map((name) => {
    const server = all.find((one) => one.name === name);
    if (!server) throw new Error(`There is no server named ${name}.`);
    return server;
  });
}

export const servers = chosen([...fromNpm, ...fromPypi]);

export function directoryOf(server) {
  return join(process.env.SUITE_PACKAGES, "servers", server.name);
}

export function programOf(server) {
  const programs = server.npm ? "node_modules/.bin" : "bin";
  return join(directoryOf(server), programs, server.command[0]);
}
