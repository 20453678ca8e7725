PRAGMA user_version = 1;
CREATE TABLE pins (digest TEXT PRIMARY KEY, record TEXT NOT NULL);
INSERT INTO "pins" VALUES('ad2fe502d77ae3242d655f5378bb1d82f706dc0558db1ab76e613cb7a35e8c59','{"version":1,"atStart":[{"tool":"t0","digest":"21e362b7d4c2b4faad8098fa046850ab645f0b1dd922f4722d5478147e1a4d2b","text":"{\n  \"inputSchema\": {\n    \"type\": \"object\"\n  },\n  \"name\": \"t0\"\n}"}],"inSession":[]}');
