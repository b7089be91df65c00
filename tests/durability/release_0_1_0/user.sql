PRAGMA user_version = 1;
CREATE TABLE receipts (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, day TEXT NOT NULL, project TEXT NOT NULL, run INTEGER NOT NULL,
        task TEXT NOT NULL, backend TEXT NOT NULL, model TEXT NOT NULL DEFAULT '', input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL DEFAULT 0, dollars REAL NOT NULL, settled INTEGER NOT NULL DEFAULT 0);
INSERT INTO receipts VALUES (1, 1772712000.0, '2026-03-05', '<key>', 2, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (2, 1772712000.0, '2026-03-05', '<key>', 2, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (3, 1772712000.0, '2026-03-05', '<key>', 2, 'extract', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (4, 1772712000.0, '2026-03-05', '<key>', 2, 'retrospective', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (5, 1772712000.0, '2026-03-05', '<key>', 2, 'reconcile', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (6, 1772712000.0, '2026-03-05', '<key>', 2, 'curate', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (7, 1772712000.0, '2026-03-05', '<key>', 16, 'review-user-memories', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (8, 1772712000.0, '2026-03-05', '<key>', 18, 'verify', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (9, 1772712000.0, '2026-03-05', '<key>', 19, 'classify-memories', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
INSERT INTO receipts VALUES (10, 1772712000.0, '2026-03-05', '<key>', 21, 'evaluate-smart-notes', 'scripted', 'claude-haiku-5-5', 1000, 100, 0.00015, 1);
CREATE INDEX receipts_by_day ON receipts (day);
CREATE INDEX receipts_by_run ON receipts (project, run);
CREATE TABLE backoffs (backend TEXT PRIMARY KEY, until REAL NOT NULL, seconds REAL NOT NULL);
CREATE TABLE projects (key TEXT PRIMARY KEY, root BLOB NOT NULL);
INSERT INTO projects VALUES ('<key>', CAST('<repo>' AS BLOB));
CREATE TABLE profile (id TEXT PRIMARY KEY, status TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO profile VALUES ('jke3ak14', 'active', '{"id": "jke3ak14", "text": "Wants a plan before any edit", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "confirmed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772355600.0, "voice": "user", "lineage": "session-1"}, {"source": "session-2", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772442000.0, "voice": "user", "lineage": "session-2"}, {"source": "session-3", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772528400.0, "voice": "user", "lineage": "session-3"}]}');
INSERT INTO profile VALUES ('563jp8zh', 'merged', '{"id": "563jp8zh", "text": "Asks for an outline up front", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "merged", "trust": "observed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "jke3ak14", "mapped": true, "anchors": [], "evidence": [{"source": "session-1", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772355600.0, "voice": "user", "lineage": "session-1"}]}');
INSERT INTO profile VALUES ('58myjsjm', 'merged', '{"id": "58myjsjm", "text": "Asks for an outline up front", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "merged", "trust": "observed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "jke3ak14", "mapped": true, "anchors": [], "evidence": [{"source": "session-2", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772442000.0, "voice": "user", "lineage": "session-2"}]}');
INSERT INTO profile VALUES ('nstthq7b', 'merged', '{"id": "nstthq7b", "text": "Asks for an outline up front", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "merged", "trust": "observed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "jke3ak14", "mapped": true, "anchors": [], "evidence": [{"source": "session-3", "position": 1, "quote": "could you sketch the approach before touching anything", "at": 1772528400.0, "voice": "user", "lineage": "session-3"}]}');
CREATE TABLE erased_sessions (lineage TEXT PRIMARY KEY, until REAL NOT NULL);
