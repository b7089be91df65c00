PRAGMA user_version = 1;
CREATE TABLE memories (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL, text_key TEXT NOT NULL,
        kind TEXT NOT NULL, author TEXT NOT NULL, status TEXT NOT NULL, trust TEXT NOT NULL, topic TEXT NOT NULL,
        quality REAL NOT NULL, pain REAL NOT NULL, importance REAL NOT NULL, pinned INTEGER NOT NULL,
        scope TEXT NOT NULL, shareable INTEGER NOT NULL, home TEXT NOT NULL, condition TEXT NOT NULL,
        replaced_by TEXT NOT NULL,
        mapped INTEGER NOT NULL, anchors TEXT NOT NULL, created_at REAL NOT NULL, confirmed_at REAL NOT NULL);
INSERT INTO memories VALUES (1, 'f2ysqb2s', 'Parcels ship on Mondays.', '4459e32714c300a2eb1e80ea', 'fact', 'model', 'replaced', 'observed', '', 1.0, 5.0, 5.0, 0, 'project', 0, '', '', 'w51qdbjv', 0, '[]', 1772712000.0, 1772442004.0);
INSERT INTO memories VALUES (2, 'r0723kt3', 'Store prices as integer cents.', 'a79cfa0272da7fe08ba6b545', 'rule', 'model', 'active', 'observed', '', 1.0, 5.0, 5.0, 0, 'project', 0, '', '', '', 1, '[]', 1772712000.0, 1772355604.0);
INSERT INTO memories VALUES (3, 'w51qdbjv', 'Parcels ship on Fridays.', '6770be11e37998913a93455d', 'fact', 'model', 'active', 'observed', '', 1.0, 5.0, 5.0, 0, 'project', 0, '', '', '', 0, '[]', 1772712000.0, 1772528404.0);
INSERT INTO memories VALUES (4, 'scbdnmv9', '`MAX_ITEMS` in limits.py is 50.', '9635e0361e80447225e44af0', 'fact', 'user', 'active', 'approved', '', 0.9, 5.0, 5.0, 1, 'project', 0, '', '', '', 1, '[["limits.py", "MAX_ITEMS", "50"]]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (5, 'jket1bps', 'The till closes at six. 结账 🛒', '0edae7a3a7265f0cf43ad5b7', 'fact', 'user', 'active', 'approved', '', 0.9, 5.0, 5.0, 0, 'project', 0, '', '', '', 0, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (6, 'dqyezjk9', 'The fax number is on the door.', 'e4488e8757ab41a93d8fe035', 'fact', 'user', 'forgotten', 'approved', '', 0.9, 5.0, 5.0, 0, 'project', 0, '', '', '', 0, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (7, '93teqv6y', 'The printer is jammed.', 'fdfb5cbe26df01826bf2e6ff', 'fact', 'agent', 'archived', 'observed', 'shop::printer', 0.6, 5.0, 5.0, 0, 'project', 0, '', '', '', 0, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (8, 'ww65pvac', 'pnpm, not npm', '00c0c74eb35c79aad1bd9f7d', 'rule', 'user', 'active', 'approved', '', 1.0, 5.0, 5.0, 0, 'project', 0, '', 'guard: deny run npm', '', 1, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (9, 'xkcd038v', 'Drop the old price list.', '668f7e0db0e4619c20a4659b', 'note', 'user', 'active', 'approved', '', 0.5, 5.0, 5.0, 0, 'project', 0, '', 'v2.0 is tagged', '', 1, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (10, 'tssywm3d', 'Order more bags.', '9ff7ad64add9588954880f92', 'note', 'user', 'forgotten', 'approved', '', 0.5, 5.0, 5.0, 0, 'project', 0, '', '', '', 1, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (11, '6rr2ds29', 'Refunds need a receipt.', 'b9a5216d534281dcbd690f4d', 'fact', 'user', 'merged', 'approved', '', 0.9, 5.0, 5.0, 0, 'project', 0, '.agent/memories/refunds-need-a-receipt-a51b51.md', '', 'nvy1frkn', 0, '[]', 1772712000.0, 1772712000.0);
INSERT INTO memories VALUES (12, 'ms1cjmbx', 'Gift wrap parcels that ship on Fridays.', 'fe4f13cf7dcfaa7ade0f5d4d', 'fact', 'model', 'candidate', 'observed', '', 1.0, 5.0, 5.0, 0, 'project', 0, '', '', '', 0, '[]', 1772712000.0, 1772614804.0);
CREATE INDEX memories_by_text ON memories (text_key);
CREATE INDEX memories_by_status ON memories (status, confirmed_at);
CREATE TABLE evidence (
        memory TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE, source TEXT NOT NULL,
        position INTEGER NOT NULL, quote TEXT NOT NULL, at REAL NOT NULL, voice TEXT NOT NULL,
        lineage TEXT NOT NULL);
INSERT INTO evidence VALUES ('r0723kt3', 'session-1', 5, 'the till works in whole cents', 1772355604.0, 'user', 'session-1');
INSERT INTO evidence VALUES ('w51qdbjv', 'session-3', 5, 'parcels now ship on Fridays', 1772528404.0, 'user', 'session-3');
INSERT INTO evidence VALUES ('f2ysqb2s', 'session-2', 5, 'we ship parcels on Mondays', 1772442004.0, 'user', 'session-2');
INSERT INTO evidence VALUES ('scbdnmv9', 'remember', 0, '`MAX_ITEMS` in limits.py is 50.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('jket1bps', 'edit', 0, 'The till closes at six. 结账 🛒', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('jket1bps', 'remember', 0, 'The till closes at five.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('dqyezjk9', 'remember', 0, 'The fax number is on the door.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('93teqv6y', 'cursor', 0, 'The printer is jammed.', 1772712000.0, 'agent', '');
INSERT INTO evidence VALUES ('xkcd038v', 'note', 0, 'Drop the old price list.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('tssywm3d', 'note', 0, 'Order more bags.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('6rr2ds29', 'remember', 0, 'Refunds need a receipt.', 1772712000.0, 'user', '');
INSERT INTO evidence VALUES ('ms1cjmbx', 'session-4', 5, 'we gift wrap on Fridays', 1772614804.0, 'user', 'session-4');
INSERT INTO evidence VALUES ('ww65pvac', 'guard', 0, 'pnpm, not npm', 1772712000.0, 'user', '');
CREATE INDEX evidence_by_memory ON evidence (memory);
CREATE INDEX evidence_by_place ON evidence (source, position);
CREATE VIRTUAL TABLE memory_index USING fts5 (terms, tokenize = 'porter unicode61');
INSERT INTO memory_index (rowid, terms) VALUES (2, 'store prices as integer cents');
INSERT INTO memory_index (rowid, terms) VALUES (3, 'parcels ship on fridays');
INSERT INTO memory_index (rowid, terms) VALUES (4, 'max items in limits py is 50');
INSERT INTO memory_index (rowid, terms) VALUES (5, 'the till closes at six 结账 账');
INSERT INTO memory_index (rowid, terms) VALUES (6, 'the fax number is on the door');
INSERT INTO memory_index (rowid, terms) VALUES (8, 'pnpm not npm');
INSERT INTO memory_index (rowid, terms) VALUES (9, 'drop the old price list');
INSERT INTO memory_index (rowid, terms) VALUES (10, 'order more bags');
INSERT INTO memory_index (rowid, terms) VALUES (12, 'gift wrap parcels that ship on fridays');
CREATE TABLE transcripts (
        path BLOB PRIMARY KEY, state TEXT NOT NULL, claim TEXT NOT NULL, cwd TEXT NOT NULL,
        session TEXT NOT NULL,
        size INTEGER NOT NULL, modified INTEGER NOT NULL, offset INTEGER NOT NULL, line INTEGER NOT NULL,
        fingerprint TEXT NOT NULL);
INSERT INTO transcripts VALUES (CAST('<home>/.claude/projects/shop/session-1.jsonl' AS BLOB), 'ours', '', '<repo>', 'session-1', 2549, 1798197110733309614, 1734, 4, 'fa0a5a52e5d7dae21c8af412');
INSERT INTO transcripts VALUES (CAST('<home>/.claude/projects/shop/session-2.jsonl' AS BLOB), 'ours', '', '<repo>', 'session-2', 2546, 1798197110733695348, 1734, 4, 'ea8f2de5292181d52aecbe77');
INSERT INTO transcripts VALUES (CAST('<home>/.claude/projects/shop/session-3.jsonl' AS BLOB), 'ours', '', '<repo>', 'session-3', 2547, 1798197110922242085, 1734, 4, '82ccc55c9d0c0f0155b2d90b');
INSERT INTO transcripts VALUES (CAST('<home>/.claude/projects/shop/erased-session.jsonl' AS BLOB), 'ours', '', '<repo>', 'erased-session', 777, 1798197110922587703, 0, 0, 'e3b0c44298fc1c149afbf4c8');
INSERT INTO transcripts VALUES (CAST('<home>/.claude/projects/shop/session-4.jsonl' AS BLOB), 'ours', '', '<repo>', 'session-4', 2543, 1798197111557672794, 1734, 4, '1cf6ddb999425cac964355b9');
CREATE TABLE sessions (
        id TEXT PRIMARY KEY, lineage TEXT NOT NULL, last_at REAL NOT NULL,
        flagged INTEGER NOT NULL DEFAULT 0, backlog INTEGER NOT NULL DEFAULT 0,
        requested INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0);
INSERT INTO sessions VALUES ('session-1', 'session-1', 1772355605.0, 0, 0, 0, 0);
INSERT INTO sessions VALUES ('session-2', 'session-2', 1772442005.0, 0, 0, 0, 0);
INSERT INTO sessions VALUES ('session-3', 'session-3', 1772528405.0, 0, 0, 0, 0);
INSERT INTO sessions VALUES ('session-4', 'session-4', 1772614805.0, 0, 0, 0, 0);
CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE, line INTEGER NOT NULL,
        speaker TEXT NOT NULL, text TEXT NOT NULL, at REAL NOT NULL, friction INTEGER NOT NULL);
INSERT INTO turns VALUES (1, '932a6e677e235801973f4778', 'session-1', 1, 'user', 'Add a discount.', 1772355600.0, 0);
INSERT INTO turns VALUES (2, 'd0e48cccb3726275dd2a199f', 'session-1', 4, 'agent', 'Done.', 1772355603.0, 0);
INSERT INTO turns VALUES (3, '019b3b4ddcd1dc54e455afe3', 'session-1', 5, 'user', 'the till works in whole cents', 1772355604.0, 0);
INSERT INTO turns VALUES (4, '37448072505d5ffbab898b1f', 'session-1', 6, 'agent', 'Noted.', 1772355605.0, 0);
INSERT INTO turns VALUES (5, 'bd4f9f1994f0a2ec32c1c85b', 'session-2', 1, 'user', 'Add a discount.', 1772442000.0, 0);
INSERT INTO turns VALUES (6, '840044ce10fd2fa252430593', 'session-2', 4, 'agent', 'Done.', 1772442003.0, 0);
INSERT INTO turns VALUES (7, '6771a1e519d2ab0d8f208246', 'session-2', 5, 'user', 'we ship parcels on Mondays', 1772442004.0, 0);
INSERT INTO turns VALUES (8, '284e35b40cf0711ba17083ca', 'session-2', 6, 'agent', 'Noted.', 1772442005.0, 0);
INSERT INTO turns VALUES (9, '4bfceabe3bb03415b7fb6763', 'session-3', 1, 'user', 'Add a discount.', 1772528400.0, 0);
INSERT INTO turns VALUES (10, '1bd2fdbf51a49338413115e2', 'session-3', 4, 'agent', 'Done.', 1772528403.0, 0);
INSERT INTO turns VALUES (11, '2b23764f9c4028799b3b899f', 'session-3', 5, 'user', 'parcels now ship on Fridays', 1772528404.0, 0);
INSERT INTO turns VALUES (12, 'd659ca58be9415d924c511d0', 'session-3', 6, 'agent', 'Noted.', 1772528405.0, 0);
INSERT INTO turns VALUES (15, '2e651edff95f308560d96129', 'session-4', 1, 'user', 'Add a discount.', 1772614800.0, 0);
INSERT INTO turns VALUES (16, 'a567109d624664f74b43f01b', 'session-4', 4, 'agent', 'Done.', 1772614803.0, 0);
INSERT INTO turns VALUES (17, '5f4c94f5d78bc3697b8a8aec', 'session-4', 5, 'user', 'we gift wrap on Fridays', 1772614804.0, 0);
INSERT INTO turns VALUES (18, 'a6ee16c91d94a3d5cf90ba73', 'session-4', 6, 'agent', 'Noted.', 1772614805.0, 0);
CREATE INDEX turns_by_session ON turns (session);
CREATE TABLE windows (
        key TEXT PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
        first_turn INTEGER NOT NULL, last_turn INTEGER NOT NULL, tokens INTEGER NOT NULL);
INSERT INTO windows VALUES ('9e71a027c07288f4d82acfdf', 'session-1', 1, 4, 30);
INSERT INTO windows VALUES ('30481bfff4981cc52ddbad2d', 'session-2', 5, 8, 29);
INSERT INTO windows VALUES ('931085f055a8bba2d33ebbc0', 'session-3', 9, 12, 29);
INSERT INTO windows VALUES ('1da2f51055dd3b61bb7d8d7a', 'session-4', 15, 18, 28);
CREATE INDEX windows_by_session ON windows (session);
CREATE TABLE record (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, source TEXT NOT NULL,
        at REAL NOT NULL, first_turn INTEGER NOT NULL, last_turn INTEGER NOT NULL,
        first_line INTEGER NOT NULL, last_line INTEGER NOT NULL, decides INTEGER NOT NULL,
        revises INTEGER NOT NULL, size INTEGER NOT NULL, cues TEXT NOT NULL, anchors TEXT NOT NULL,
        text TEXT NOT NULL);
INSERT INTO record VALUES (1, 'rec_sanbpn5b', 'conversation', 'session-1', 1772355605.0, 1, 4, 1, 6, 0, 0, 84, 'discount
till
whole
cents', '[]', 'user: Add a discount.
agent: Done.
user: the till works in whole cents
agent: Noted.');
INSERT INTO record VALUES (2, 'rec_p135fqas', 'conversation', 'session-2', 1772442005.0, 5, 8, 1, 6, 0, 0, 81, 'discount
ship
parcels
mondays', '[]', 'user: Add a discount.
agent: Done.
user: we ship parcels on Mondays
agent: Noted.');
INSERT INTO record VALUES (3, 'rec_k3e2stfa', 'commit', 'd709745261126f889ced93498ebdec3cb36ab22f', 1798197110.0, 0, 0, 0, 0, 0, 0, 6, '', '[]', 'Change');
INSERT INTO record VALUES (4, 'rec_r3rbdb90', 'commit', 'c4210dae0980b8d37ef91d32cf953ad297963d49', 1798197110.0, 0, 0, 0, 0, 0, 0, 5, '', '[]', 'Start');
INSERT INTO record VALUES (5, 'rec_7mh8ntte', 'conversation', 'session-3', 1772528405.0, 9, 12, 1, 6, 0, 0, 82, 'discount
parcels
ship
fridays', '[]', 'user: Add a discount.
agent: Done.
user: parcels now ship on Fridays
agent: Noted.');
INSERT INTO record VALUES (6, 'rec_cj2as88d', 'conversation', 'session-4', 1772614805.0, 15, 18, 1, 6, 0, 0, 78, 'discount
gift
wrap
fridays', '[]', 'user: Add a discount.
agent: Done.
user: we gift wrap on Fridays
agent: Noted.');
CREATE INDEX record_by_source ON record (source);
CREATE INDEX record_fixes ON record (at, cues) WHERE kind = 'fix';
CREATE VIRTUAL TABLE record_index USING fts5 (terms, tokenize = 'porter unicode61');
INSERT INTO record_index (rowid, terms) VALUES (1, 'user add a discount agent done user the till works in whole cents agent noted');
INSERT INTO record_index (rowid, terms) VALUES (2, 'user add a discount agent done user we ship parcels on mondays agent noted');
INSERT INTO record_index (rowid, terms) VALUES (3, 'change');
INSERT INTO record_index (rowid, terms) VALUES (4, 'start');
INSERT INTO record_index (rowid, terms) VALUES (5, 'user add a discount agent done user parcels now ship on fridays agent noted');
INSERT INTO record_index (rowid, terms) VALUES (6, 'user add a discount agent done user we gift wrap on fridays agent noted');
CREATE TABLE dropped (key TEXT PRIMARY KEY, lineage TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO dropped VALUES ('4c91f6abca5b97940089ac02', 'erased-session');
INSERT INTO dropped VALUES ('505bacfbe254c9b7d0447c06', 'erased-session');
INSERT INTO dropped VALUES ('session erased-session', '');
CREATE TABLE finished_jobs (task TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (task, key)) WITHOUT ROWID;
INSERT INTO finished_jobs VALUES ('extract', '078c17dee79913054c1500b3');
INSERT INTO finished_jobs VALUES ('extract', '1da2f51055dd3b61bb7d8d7a');
INSERT INTO finished_jobs VALUES ('extract', '30481bfff4981cc52ddbad2d');
INSERT INTO finished_jobs VALUES ('extract', '931085f055a8bba2d33ebbc0');
INSERT INTO finished_jobs VALUES ('extract', '9e71a027c07288f4d82acfdf');
INSERT INTO finished_jobs VALUES ('map-memories', '170fefeb179c67d895888083');
INSERT INTO finished_jobs VALUES ('map-memories', '3434f7787976e2ea070357b9');
INSERT INTO finished_jobs VALUES ('map-memories', '490756274e4384e8ed3720bd');
INSERT INTO finished_jobs VALUES ('map-memories', '57e606c2f80122ccb86ec2c8');
INSERT INTO finished_jobs VALUES ('map-memories', 'f6e56cdcbe8ce55cda7d841a');
INSERT INTO finished_jobs VALUES ('mine-rules', '078c17dee79913054c1500b3');
INSERT INTO finished_jobs VALUES ('mine-rules', '1da2f51055dd3b61bb7d8d7a');
INSERT INTO finished_jobs VALUES ('mine-rules', '30481bfff4981cc52ddbad2d');
INSERT INTO finished_jobs VALUES ('mine-rules', '931085f055a8bba2d33ebbc0');
INSERT INTO finished_jobs VALUES ('mine-rules', '9e71a027c07288f4d82acfdf');
INSERT INTO finished_jobs VALUES ('reconcile', 'f2ysqb2s');
INSERT INTO finished_jobs VALUES ('reconcile', 'r0723kt3');
INSERT INTO finished_jobs VALUES ('reconcile', 'w51qdbjv');
INSERT INTO finished_jobs VALUES ('verify', '8ffad8df788ef9251f73366c');
INSERT INTO finished_jobs VALUES ('verify', '8ffad8df788ef9251f73366c aside');
CREATE TABLE failed_jobs (
        task TEXT NOT NULL, key TEXT NOT NULL, attempts INTEGER NOT NULL, error TEXT NOT NULL,
        PRIMARY KEY (task, key));
INSERT INTO failed_jobs VALUES ('reconcile', 'ms1cjmbx', 1, 'The model''s answer was unusable twice (judgements: a list is required). The work stays waiting. If this recurs, choose a stronger model with `dreamhooks config set model NAME`.');
CREATE TABLE task_state (
        task TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (task, key));
INSERT INTO task_state VALUES ('evaluate-smart-notes', 'xkcd038v', '{"noted_at": 1772712000.0, "head": "d709745261126f889ced93498ebdec3cb36ab22f", "old_tags": "", "checks": [["tag", "v2.0", "", ""]], "any_suffices": false, "question": "", "words": [], "files": []}');
INSERT INTO task_state VALUES ('read', 'history', 'divided');
INSERT INTO task_state VALUES ('map-memories', 'tried', '2026-03-05 f6e56cdcbe8ce55cda7d841a');
INSERT INTO task_state VALUES ('verify', 'checked scbdnmv9 ', '1772712000 d709745261126f889ced93498ebdec3cb36ab22f');
INSERT INTO task_state VALUES ('verify', 'held scbdnmv9', 'yes');
CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, trigger TEXT NOT NULL, state TEXT NOT NULL,
        started_at REAL NOT NULL, ended_at REAL, problem TEXT NOT NULL DEFAULT '',
        undone_by INTEGER REFERENCES runs (id));
INSERT INTO runs VALUES (1, 'dream', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (2, 'dream', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (3, 'remember', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (4, 'pin', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (5, 'remember', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (6, 'edit', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (7, 'remember', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (8, 'forget', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (9, 'append_node', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (10, 'report_wrong', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (11, 'guard', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (12, 'note', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (13, 'note', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (14, 'forget', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (15, 'remember', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (16, 'share', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (17, 'remember', 'done', 1772712000.0, 1772712000.0, '', 18);
INSERT INTO runs VALUES (18, 'undo 17', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (19, 'test', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (20, 'test', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (21, 'test', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (22, 'apply 1', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (23, 'reject 2', 'done', 1772712000.0, 1772712000.0, '', NULL);
INSERT INTO runs VALUES (24, 'dream', 'failed', 1772712000.0, 1772712000.0, 'The model''s answer was unusable twice (judgements: a list is required). The work stays waiting. If this recurs, choose a stronger model with `dreamhooks config set model NAME`.', NULL);
CREATE TABLE task_runs (
        run INTEGER NOT NULL REFERENCES runs (id), task TEXT NOT NULL, state TEXT NOT NULL,
        started_at REAL NOT NULL, finished INTEGER NOT NULL, waiting INTEGER NOT NULL, reason TEXT NOT NULL,
        covered TEXT NOT NULL, PRIMARY KEY (task, run));
INSERT INTO task_runs VALUES (1, 'mine-rules', 'done', 1772712000.0, 2, 0, '', '2 windows, 2026-03-01 to 2026-03-02');
INSERT INTO task_runs VALUES (1, 'extract', 'done', 1772712000.0, 2, 0, '', '2 windows, 2026-03-01 to 2026-03-02');
INSERT INTO task_runs VALUES (1, 'retrospective', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'embed', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'reconcile', 'done', 1772712000.0, 2, 0, '', '2 lessons');
INSERT INTO task_runs VALUES (1, 'consolidate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'propose-notes', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'map-memories', 'done', 1772712000.0, 2, 0, '', '2 memories');
INSERT INTO task_runs VALUES (1, 'verify', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'curate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'propose-guards', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'weigh-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'promote-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (1, 'propose-sharing', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'mine-rules', 'done', 1772712000.0, 2, 0, '', '2 windows, 2026-03-03 to 2026-03-03');
INSERT INTO task_runs VALUES (2, 'extract', 'done', 1772712000.0, 2, 0, '', '2 windows, 2026-03-03 to 2026-03-03');
INSERT INTO task_runs VALUES (2, 'retrospective', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'embed', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'reconcile', 'done', 1772712000.0, 1, 0, '', '1 lesson');
INSERT INTO task_runs VALUES (2, 'consolidate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'propose-notes', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'map-memories', 'done', 1772712000.0, 1, 0, '', '1 memory');
INSERT INTO task_runs VALUES (2, 'verify', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'curate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'propose-guards', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'weigh-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'promote-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (2, 'propose-sharing', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'mine-rules', 'done', 1772712000.0, 1, 0, '', '1 window, 2026-03-04 to 2026-03-04');
INSERT INTO task_runs VALUES (24, 'extract', 'done', 1772712000.0, 1, 0, '', '1 window, 2026-03-04 to 2026-03-04');
INSERT INTO task_runs VALUES (24, 'retrospective', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'embed', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'reconcile', 'failed', 1772712000.0, 0, 1, 'The model''s answer was unusable twice (judgements: a list is required). The work stays waiting. If this recurs, choose a stronger model with `dreamhooks config set model NAME`.', '');
INSERT INTO task_runs VALUES (24, 'consolidate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'propose-notes', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'map-memories', 'done', 1772712000.0, 2, 0, '', '2 memories');
INSERT INTO task_runs VALUES (24, 'verify', 'done', 1772712000.0, 1, 0, '', '1 memory');
INSERT INTO task_runs VALUES (24, 'curate', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'propose-guards', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'weigh-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'promote-lessons', 'done', 1772712000.0, 0, 0, '', '');
INSERT INTO task_runs VALUES (24, 'propose-sharing', 'done', 1772712000.0, 0, 0, '', '');
CREATE TABLE changes (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs (id), task TEXT NOT NULL,
        outcome TEXT NOT NULL, why TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO changes VALUES (1, 1, 'read', 'noted', '', '{"verb": "read", "reason": "2 transcripts read, 0 unchanged.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (2, 1, 'extract', 'refuted', 'its quote is not in the user''s words in session session-: “the till works in whole cents”', '{"verb": "observed", "reason": "", "subject": "States units exactly", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (3, 1, 'extract', 'applied', '', '{"verb": "drafted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "f2ysqb2s", "text": "Parcels ship on Mondays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-2", "position": 5, "quote": "we ship parcels on Mondays", "at": 1772442004.0, "voice": "user", "lineage": "session-2"}]}}], "files": [], "reversals": [], "citations": [{"source": "session session- line 5", "quote": "we ship parcels on Mondays"}]}');
INSERT INTO changes VALUES (4, 1, 'extract', 'applied', '', '{"verb": "observed", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "redzags2", "text": "States units exactly", "kind": "preference", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "universal", "shareable": false, "home": "<user-profile>", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}}], "files": [], "reversals": [], "citations": [{"source": "session session- line 5", "quote": "the till works in whole cents"}]}');
INSERT INTO changes VALUES (5, 1, 'extract', 'applied', '', '{"verb": "drafted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "r0723kt3", "text": "Store prices as integer cents.", "kind": "rule", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}}], "files": [], "reversals": [], "citations": [{"source": "session session- line 5", "quote": "the till works in whole cents"}]}');
INSERT INTO changes VALUES (6, 1, 'reconcile', 'applied', '', '{"verb": "learned", "reason": "", "subject": "", "edits": [{"before": {"id": "r0723kt3", "text": "Store prices as integer cents.", "kind": "rule", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}, "after": {"id": "r0723kt3", "text": "Store prices as integer cents.", "kind": "rule", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (7, 1, 'reconcile', 'applied', '', '{"verb": "learned", "reason": "", "subject": "", "edits": [{"before": {"id": "f2ysqb2s", "text": "Parcels ship on Mondays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-2", "position": 5, "quote": "we ship parcels on Mondays", "at": 1772442004.0, "voice": "user", "lineage": "session-2"}]}, "after": {"id": "f2ysqb2s", "text": "Parcels ship on Mondays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-2", "position": 5, "quote": "we ship parcels on Mondays", "at": 1772442004.0, "voice": "user", "lineage": "session-2"}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (8, 1, 'consolidate', 'noted', '', '{"verb": "waited", "reason": "Only 4 new records to consolidate; it waits for 10. `dreamhooks run consolidate --force` goes ahead anyway.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (9, 1, 'map-memories', 'applied', '', '{"verb": "mapped", "reason": "file-independent", "subject": "", "edits": [{"before": {"id": "r0723kt3", "text": "Store prices as integer cents.", "kind": "rule", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}, "after": {"id": "r0723kt3", "text": "Store prices as integer cents.", "kind": "rule", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "session-1", "position": 5, "quote": "the till works in whole cents", "at": 1772355604.0, "voice": "user", "lineage": "session-1"}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (10, 2, 'read', 'noted', '', '{"verb": "read", "reason": "2 transcripts read, 2 unchanged.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (11, 2, 'extract', 'refuted', 'its quote is not in the user''s words in session erased-s: “the till works in whole cents”', '{"verb": "observed", "reason": "", "subject": "States units exactly", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (12, 2, 'extract', 'refuted', 'its quote is not in the user''s words in session session-: “the till works in whole cents”', '{"verb": "observed", "reason": "", "subject": "States units exactly", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (13, 2, 'extract', 'applied', '', '{"verb": "drafted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "w51qdbjv", "text": "Parcels ship on Fridays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-3", "position": 5, "quote": "parcels now ship on Fridays", "at": 1772528404.0, "voice": "user", "lineage": "session-3"}]}}], "files": [], "reversals": [], "citations": [{"source": "session session- line 5", "quote": "parcels now ship on Fridays"}]}');
INSERT INTO changes VALUES (14, 2, 'reconcile', 'applied', '', '{"verb": "learned", "reason": "", "subject": "", "edits": [{"before": {"id": "w51qdbjv", "text": "Parcels ship on Fridays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-3", "position": 5, "quote": "parcels now ship on Fridays", "at": 1772528404.0, "voice": "user", "lineage": "session-3"}]}, "after": {"id": "w51qdbjv", "text": "Parcels ship on Fridays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-3", "position": 5, "quote": "parcels now ship on Fridays", "at": 1772528404.0, "voice": "user", "lineage": "session-3"}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (15, 2, 'reconcile', 'applied', '', '{"verb": "replaced", "reason": "a later record says: Parcels ship on Fridays.", "subject": "", "edits": [{"before": {"id": "f2ysqb2s", "text": "Parcels ship on Mondays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-2", "position": 5, "quote": "we ship parcels on Mondays", "at": 1772442004.0, "voice": "user", "lineage": "session-2"}]}, "after": {"id": "f2ysqb2s", "text": "Parcels ship on Mondays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "replaced", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "w51qdbjv", "mapped": false, "anchors": [], "evidence": [{"source": "session-2", "position": 5, "quote": "we ship parcels on Mondays", "at": 1772442004.0, "voice": "user", "lineage": "session-2"}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (16, 2, 'consolidate', 'noted', '', '{"verb": "waited", "reason": "Only 6 new records to consolidate; it waits for 10. `dreamhooks run consolidate --force` goes ahead anyway.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (17, 3, 'remember', 'applied', '', '{"verb": "remembered", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "scbdnmv9", "text": "`MAX_ITEMS` in limits.py is 50.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [["limits.py", "MAX_ITEMS", "50"]], "evidence": [{"source": "remember", "position": 0, "quote": "`MAX_ITEMS` in limits.py is 50.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (18, 4, 'pin', 'applied', '', '{"verb": "pinned", "reason": "", "subject": "", "edits": [{"before": {"id": "scbdnmv9", "text": "`MAX_ITEMS` in limits.py is 50.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [["limits.py", "MAX_ITEMS", "50"]], "evidence": [{"source": "remember", "position": 0, "quote": "`MAX_ITEMS` in limits.py is 50.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "scbdnmv9", "text": "`MAX_ITEMS` in limits.py is 50.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": true, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [["limits.py", "MAX_ITEMS", "50"]], "evidence": [{"source": "remember", "position": 0, "quote": "`MAX_ITEMS` in limits.py is 50.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (19, 5, 'remember', 'applied', '', '{"verb": "remembered", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "jket1bps", "text": "The till closes at five.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "The till closes at five.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (20, 6, 'edit', 'applied', '', '{"verb": "edited", "reason": "", "subject": "", "edits": [{"before": {"id": "jket1bps", "text": "The till closes at five.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "The till closes at five.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "jket1bps", "text": "The till closes at six. \u7ed3\u8d26 \ud83d\uded2", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "edit", "position": 0, "quote": "The till closes at six. \u7ed3\u8d26 \ud83d\uded2", "at": 1772712000.0, "voice": "user", "lineage": ""}, {"source": "remember", "position": 0, "quote": "The till closes at five.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (21, 7, 'remember', 'applied', '', '{"verb": "remembered", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "dqyezjk9", "text": "The fax number is on the door.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "The fax number is on the door.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (22, 8, 'forget', 'applied', '', '{"verb": "forgot", "reason": "", "subject": "", "edits": [{"before": {"id": "dqyezjk9", "text": "The fax number is on the door.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "The fax number is on the door.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "dqyezjk9", "text": "The fax number is on the door.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "forgotten", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "The fax number is on the door.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (23, 9, 'append_node', 'applied', '', '{"verb": "appended", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "93teqv6y", "text": "The printer is jammed.", "kind": "fact", "author": "agent", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "shop::printer", "quality": 0.6, "pain": 5, "importance": 5, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "cursor", "position": 0, "quote": "The printer is jammed.", "at": 1772712000.0, "voice": "agent", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (24, 10, 'report_wrong', 'applied', '', '{"verb": "withheld", "reason": "an agent reported it as wrong: It prints.", "subject": "", "edits": [{"before": {"id": "93teqv6y", "text": "The printer is jammed.", "kind": "fact", "author": "agent", "created_at": 1772712000.0, "status": "active", "trust": "observed", "topic": "shop::printer", "quality": 0.6, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "cursor", "position": 0, "quote": "The printer is jammed.", "at": 1772712000.0, "voice": "agent", "lineage": ""}]}, "after": {"id": "93teqv6y", "text": "The printer is jammed.", "kind": "fact", "author": "agent", "created_at": 1772712000.0, "status": "archived", "trust": "observed", "topic": "shop::printer", "quality": 0.6, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "cursor", "position": 0, "quote": "The printer is jammed.", "at": 1772712000.0, "voice": "agent", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (25, 11, 'guard', 'applied', '', '{"verb": "guarded", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "ww65pvac", "text": "pnpm, not npm", "kind": "rule", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "guard: deny run npm", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "guard", "position": 0, "quote": "pnpm, not npm", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (26, 12, 'note', 'applied', '', '{"verb": "noted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "xkcd038v", "text": "Drop the old price list.", "kind": "note", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "v2.0 is tagged", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "note", "position": 0, "quote": "Drop the old price list.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (27, 13, 'note', 'applied', '', '{"verb": "noted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "tssywm3d", "text": "Order more bags.", "kind": "note", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "note", "position": 0, "quote": "Order more bags.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (28, 14, 'forget', 'applied', '', '{"verb": "forgot", "reason": "", "subject": "", "edits": [{"before": {"id": "tssywm3d", "text": "Order more bags.", "kind": "note", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "note", "position": 0, "quote": "Order more bags.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "tssywm3d", "text": "Order more bags.", "kind": "note", "author": "user", "created_at": 1772712000.0, "status": "forgotten", "trust": "approved", "topic": "", "quality": 0.5, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "note", "position": 0, "quote": "Order more bags.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (29, 15, 'remember', 'applied', '', '{"verb": "remembered", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "6rr2ds29", "text": "Refunds need a receipt.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "Refunds need a receipt.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (30, 16, 'share', 'applied', '', '{"verb": "shared", "reason": "to .agent/memories/refunds-need-a-receipt-a51b51.md", "subject": "Refunds need a receipt.", "edits": [{"before": {"id": "6rr2ds29", "text": "Refunds need a receipt.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "Refunds need a receipt.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "6rr2ds29", "text": "Refunds need a receipt.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "merged", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": ".agent/memories/refunds-need-a-receipt-a51b51.md", "condition": "", "replaced_by": "nvy1frkn", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "Refunds need a receipt.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [{"path": "<repo>/.agent/memories/refunds-need-a-receipt-a51b51.md", "expected": "", "splices": [[0, "", "---\nkind: fact\npain: 5\nimportance: 5\ndate: 2026-03-05\n---\nRefunds need a receipt.\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [{"path": "<repo>/.agent/memories/refunds-need-a-receipt-a51b51.md", "expected": "dd616d64bf7faf02c13261a936b178a72d8064b8c63542144f1b15eff41403be", "splices": [[0, "---\nkind: fact\npain: 5\nimportance: 5\ndate: 2026-03-05\n---\nRefunds need a receipt.\n", ""]], "deletes": true, "ours": false, "mode": null}], "citations": []}');
INSERT INTO changes VALUES (31, 17, 'remember', 'applied', '', '{"verb": "remembered", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "fnbebmqt", "text": "A slip of the hand.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "A slip of the hand.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (32, 18, 'undo', 'applied', '', '{"verb": "undone", "reason": "remembered", "subject": "", "edits": [{"before": {"id": "fnbebmqt", "text": "A slip of the hand.", "kind": "fact", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 0.9, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "remember", "position": 0, "quote": "A slip of the hand.", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": null}], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (33, 19, 'test', 'proposed', '1', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/applied.md", "expected": "", "splices": [[0, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (34, 20, 'test', 'proposed', '2', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/rejected.md", "expected": "", "splices": [[0, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (35, 21, 'test', 'proposed', '3', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/CLAUDE.md", "expected": "eca713cf1e82cf04d89b68c64a2401d4cb566ca687548afbd26479e385dc1dab", "splices": [[0, "- Port 3000\n", "- Port 3001\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (36, 22, 'test', 'applied', '', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/applied.md", "expected": "", "splices": [[0, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [{"path": "<repo>/applied.md", "expected": "533bfd360a1274c99f13658e6c774d9dc3c4518cd1d31231e6503876509157db", "splices": [[0, "Text\n", ""]], "deletes": true, "ours": false, "mode": null}], "citations": []}');
INSERT INTO changes VALUES (37, 24, 'read', 'noted', '', '{"verb": "read", "reason": "1 transcript read, 4 unchanged.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (38, 24, 'extract', 'refuted', 'its quote is not in the user''s words in session session-: “the till works in whole cents”', '{"verb": "observed", "reason": "", "subject": "States units exactly", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (39, 24, 'extract', 'applied', '', '{"verb": "drafted", "reason": "", "subject": "", "edits": [{"before": null, "after": {"id": "ms1cjmbx", "text": "Gift wrap parcels that ship on Fridays.", "kind": "fact", "author": "model", "created_at": 1772712000.0, "status": "candidate", "trust": "observed", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "session-4", "position": 5, "quote": "we gift wrap on Fridays", "at": 1772614804.0, "voice": "user", "lineage": "session-4"}]}}], "files": [], "reversals": [], "citations": [{"source": "session session- line 5", "quote": "we gift wrap on Fridays"}]}');
INSERT INTO changes VALUES (40, 24, 'consolidate', 'noted', '', '{"verb": "waited", "reason": "Only 6 new records to consolidate; it waits for 10. `dreamhooks run consolidate --force` goes ahead anyway.", "subject": "", "edits": [], "files": [], "reversals": [], "citations": []}');
INSERT INTO changes VALUES (41, 24, 'map-memories', 'applied', '', '{"verb": "mapped", "reason": "file-independent", "subject": "", "edits": [{"before": {"id": "ww65pvac", "text": "pnpm, not npm", "kind": "rule", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "guard: deny run npm", "replaced_by": "", "mapped": false, "anchors": [], "evidence": [{"source": "guard", "position": 0, "quote": "pnpm, not npm", "at": 1772712000.0, "voice": "user", "lineage": ""}]}, "after": {"id": "ww65pvac", "text": "pnpm, not npm", "kind": "rule", "author": "user", "created_at": 1772712000.0, "status": "active", "trust": "approved", "topic": "", "quality": 1.0, "pain": 5.0, "importance": 5.0, "pinned": false, "scope": "project", "shareable": false, "home": "", "condition": "guard: deny run npm", "replaced_by": "", "mapped": true, "anchors": [], "evidence": [{"source": "guard", "position": 0, "quote": "pnpm, not npm", "at": 1772712000.0, "voice": "user", "lineage": ""}]}}], "files": [], "reversals": [], "citations": []}');
CREATE INDEX changes_by_run ON changes (run, outcome);
CREATE TABLE revisions (
        memory TEXT NOT NULL, change INTEGER NOT NULL REFERENCES changes (id),
        PRIMARY KEY (memory, change)) WITHOUT ROWID;
INSERT INTO revisions VALUES ('6rr2ds29', 29);
INSERT INTO revisions VALUES ('6rr2ds29', 30);
INSERT INTO revisions VALUES ('93teqv6y', 23);
INSERT INTO revisions VALUES ('93teqv6y', 24);
INSERT INTO revisions VALUES ('dqyezjk9', 21);
INSERT INTO revisions VALUES ('dqyezjk9', 22);
INSERT INTO revisions VALUES ('f2ysqb2s', 3);
INSERT INTO revisions VALUES ('f2ysqb2s', 7);
INSERT INTO revisions VALUES ('f2ysqb2s', 15);
INSERT INTO revisions VALUES ('fnbebmqt', 31);
INSERT INTO revisions VALUES ('fnbebmqt', 32);
INSERT INTO revisions VALUES ('jket1bps', 19);
INSERT INTO revisions VALUES ('jket1bps', 20);
INSERT INTO revisions VALUES ('ms1cjmbx', 39);
INSERT INTO revisions VALUES ('r0723kt3', 5);
INSERT INTO revisions VALUES ('r0723kt3', 6);
INSERT INTO revisions VALUES ('r0723kt3', 9);
INSERT INTO revisions VALUES ('redzags2', 4);
INSERT INTO revisions VALUES ('scbdnmv9', 17);
INSERT INTO revisions VALUES ('scbdnmv9', 18);
INSERT INTO revisions VALUES ('tssywm3d', 27);
INSERT INTO revisions VALUES ('tssywm3d', 28);
INSERT INTO revisions VALUES ('w51qdbjv', 13);
INSERT INTO revisions VALUES ('w51qdbjv', 14);
INSERT INTO revisions VALUES ('ww65pvac', 25);
INSERT INTO revisions VALUES ('ww65pvac', 41);
INSERT INTO revisions VALUES ('xkcd038v', 26);
CREATE TABLE proposals (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, task TEXT NOT NULL,
        run INTEGER NOT NULL REFERENCES runs (id), state TEXT NOT NULL, body TEXT NOT NULL,
        decided_in INTEGER REFERENCES runs (id));
INSERT INTO proposals VALUES (1, '57142c2fc521b306c8c826ae', 'test', 19, 'applied', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/applied.md", "expected": "533bfd360a1274c99f13658e6c774d9dc3c4518cd1d31231e6503876509157db", "splices": [[5, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}', 22);
INSERT INTO proposals VALUES (2, '01fe2680ef448aaf28bd734c', 'test', 20, 'rejected', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/rejected.md", "expected": "", "splices": [[0, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}', 23);
INSERT INTO proposals VALUES (3, '3849e0604ee768edd153e536', 'test', 21, 'open', '{"verb": "edited", "reason": "", "subject": "", "edits": [], "files": [{"path": "<repo>/CLAUDE.md", "expected": "eca713cf1e82cf04d89b68c64a2401d4cb566ca687548afbd26479e385dc1dab", "splices": [[0, "- Port 3000\n", "- Port 3001\n"]], "deletes": false, "ours": false, "mode": null}], "reversals": [], "citations": []}', NULL);
CREATE INDEX proposals_by_key ON proposals (key);
CREATE TABLE batched_requests (
        key TEXT PRIMARY KEY, batch TEXT NOT NULL, receipt INTEGER NOT NULL, model TEXT NOT NULL,
        at REAL NOT NULL, answer TEXT);
INSERT INTO batched_requests VALUES ('000000000000000000000000', 'msgbatch_1', 1, 'model', 1772712000.0, '{"lessons": []}');
CREATE TABLE unwritten_files (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO unwritten_files VALUES (1, '{"path": "<repo>/unwritten.md", "expected": "", "splices": [[0, "", "Text\n"]], "deletes": false, "ours": false, "mode": null}');
