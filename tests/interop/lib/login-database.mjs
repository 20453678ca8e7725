// OpenClaw's database in a home, which holds the logins.
import { DatabaseSync } from "node:sqlite";

export const DATABASE = ".openclaw/state/openclaw.sqlite";

export function query(home, sql) {
  const database = new DatabaseSync(home.path(DATABASE), { timeout: 5000 });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

export function expireAccessToken(home) {
  query(
    home,
    `UPDATE mcp_oauth_stores
     SET store_json = json_set(store_json, '$.tokenExpiresAt', 1)`,
  );
}
