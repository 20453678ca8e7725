PRAGMA user_version = 1;
CREATE TABLE catalog_lists (
    server TEXT NOT NULL,
    variant TEXT NOT NULL,
    method TEXT NOT NULL,
    checked_ms INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (server, variant, method)
) STRICT;
CREATE INDEX catalog_lists_by_age ON catalog_lists (checked_ms, bytes);
INSERT INTO catalog_lists VALUES ('server', 'variant', 'tools/list', 1800000000000, 267, '{"version":1,"ttlMs":null,"handshake":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"docs","version":"1"},"instructions":null,"mirrorsArguments":false,"transport":"stdio"},"items":[{"name":"stored","inputSchema":{"type":"object"}}]}');
