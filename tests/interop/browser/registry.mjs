// The config that most tests of the settings page start from.
import { CONFIG, Home } from "../lib/home.mjs";

/** A server name that breaks a page or a shell that does not treat it as text. */
export const HOSTILE_NAME = `a'b"<img src=x onerror=alert(1)> $(x)`;

/** Every secret in it contains "s3cret". The last server leaves a file if it starts. */
export const CONFIG_TEXT = `// My settings
{
  mcp: {
    servers: {
      // Remembers things
      memory: {
        command: 'mcp-server-memory',
        env: { NOTE: 'plain-s3cret' },
        toolFilter: { exclude: ['delete_*'] },
      },
      tracker: {
        url: 'https://tracker.example/mcp?key=url-s3cret',
        transport: 'streamable-http',
        headers: { Authorization: 'Bearer header-s3cret' },
      },
      ${JSON.stringify(HOSTILE_NAME)}: {
        command: 'touch',
        args: ['started', '--token', 'arg-s3cret'],
      },
    },
  },
}
`;

export function homeWithServers(t) {
  return new Home(t).write(CONFIG, CONFIG_TEXT);
}

/** The servers in the config file, with their secrets. */
export async function savedServers(home) {
  const list = await home.ours("list", "--json", "--reveal");
  return list.json;
}
