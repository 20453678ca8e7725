CREATE TABLE pin_notes (digest TEXT NOT NULL, note TEXT NOT NULL, UNIQUE (digest, note));
INSERT INTO "pin_notes" VALUES('ad2fe502d77ae3242d655f5378bb1d82f706dc0558db1ab76e613cb7a35e8c59','{"tool":"later","digest":"df3da8009237fa032035e5a2b8908df3f3a99a4fb58cfcb5d2b6481ce469509b","text":"{\n  \"name\": \"later\"\n}"}');
