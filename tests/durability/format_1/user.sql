PRAGMA user_version = 1;
CREATE TABLE receipts (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, day TEXT NOT NULL, project TEXT NOT NULL, run INTEGER NOT NULL,
        task TEXT NOT NULL, backend TEXT NOT NULL, model TEXT NOT NULL DEFAULT '', input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL DEFAULT 0, dollars REAL NOT NULL, settled INTEGER NOT NULL DEFAULT 0);
INSERT INTO receipts VALUES (1, 1772712000.0, '2026-03-05', '<key>', 1, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (2, 1772712000.0, '2026-03-05', '<key>', 1, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (3, 1772712000.0, '2026-03-05', '<key>', 2, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (4, 1772712000.0, '2026-03-05', '<key>', 2, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (5, 1772712000.0, '2026-03-05', '<key>', 2, 'reconcile', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (6, 1772712000.0, '2026-03-05', '<key>', 24, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (7, 1772712000.0, '2026-03-05', '<key>', 24, 'reconcile', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (8, 1772712000.0, '2026-03-05', '<key>', 24, 'reconcile', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (9, 1772712000.0, '2026-03-05', '<key>', 24, 'verify', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
CREATE INDEX receipts_by_day ON receipts (day);
CREATE INDEX receipts_by_run ON receipts (project, run);
CREATE TABLE backoffs (backend TEXT PRIMARY KEY, until REAL NOT NULL, seconds REAL NOT NULL);
INSERT INTO backoffs VALUES ('api', 1772712300.0, 300.0);
CREATE TABLE projects (key TEXT PRIMARY KEY, root BLOB NOT NULL);
INSERT INTO projects VALUES ('<key>', CAST('<repo>' AS BLOB));
CREATE TABLE profile (id TEXT PRIMARY KEY, status TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO profile VALUES ('redzags2', 'candidate', '{"id": "redzags2", "text": "States units exactly", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}');
CREATE TABLE erased_sessions (lineage TEXT PRIMARY KEY, until REAL NOT NULL);
INSERT INTO erased_sessions VALUES ('3ab190cc1597fea331cfd483', 1772712000.0);
