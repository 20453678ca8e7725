PRAGMA user_version = 1;
CREATE TABLE activity (
    id INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    client TEXT NOT NULL,
    server TEXT,
    tool TEXT NOT NULL,
    duration_ms INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    approval TEXT,
    decided_by TEXT
) STRICT;
CREATE TABLE server_logs (
    id INTEGER PRIMARY KEY,
    time_ms INTEGER NOT NULL,
    server TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX server_logs_by_server ON server_logs (server);
INSERT INTO activity VALUES (1, 1800000000000, 'call', 'docs', 'delete', 0, 'approval', 'denied', 'terminal');
INSERT INTO server_logs VALUES (1, 1800000000000, 'docs', 'ready' || char(27) || '[2J');
