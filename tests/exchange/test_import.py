import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from dreamhooks._cli.app import execute
from dreamhooks._core.clock import parse_time, utc_date
from dreamhooks._team.episode_log import Event, event_line, new_event_id
from tests.support.dreaming import stored_memories
from tests.support.sandbox import git, make_repo
from tests.support.secrets import planted_secrets

MARCH = parse_time("2025-03-04T09:00:00Z")
MS = int(MARCH * 1000)
NOTES = "## 2025-03-04\n\n- Prices are integer cents.\n- Never round in the café's cart.\n"
TEXTS = {"Prices are integer cents.", "Never round in the café's cart."}


@pytest.fixture
def take(repo, capsys):
    def take(path, *options):
        capsys.readouterr()
        assert execute(["import", str(path), "--json", *options]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return take


@pytest.fixture
def source(tmp_path):
    """A file with a name that says nothing, alone in its folder."""
    (tmp_path / "from").mkdir()
    return tmp_path / "from" / "what? #1"


def texts(report):
    return {memory["text"] for memory in report["memories"]}


def left(report):
    return {reason: count for reason, count in report["left_out"].items() if count}


def database(path, **tables):
    with closing(sqlite3.connect(path)) as db, db:
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table} ({', '.join({name: 0 for row in rows for name in row})})")
            for row in rows:
                marks = ", ".join("?" * len(row))
                db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
    return path


def event(content):
    return event_line(Event(new_event_id(MARCH), MARCH, content, "py::money", "cursor", 8, 9, True))


def test_an_import_is_observed_dated_anchored_and_has_its_origin(take, repo, source):
    (repo / "cart.py").write_text("MAX_ITEMS = 40\n")
    source.write_text("## 2025-03-04\n- `MAX_ITEMS` in cart.py is 40.\n")
    take(source)
    (memory,) = stored_memories(repo)
    assert (memory.trust, memory.author, utc_date(memory.created_at)) == ("observed", "import", "2025-03-04")
    assert memory.anchors == (("cart.py", "MAX_ITEMS", "40"),)
    assert (memory.evidence[0].source, memory.evidence[0].position) == (f"import: {source}", 2)


def test_dry_run_repeat_and_undo(take, repo, source, sandbox):
    source.write_text(NOTES)
    assert texts(take(source, "--dry-run")) == TEXTS
    assert not sandbox.state.exists()
    assert texts(take(source)) == TEXTS
    again = take(source)
    assert (again["run"], left(again)) == (None, {"known": 2})
    assert execute(["undo"]) == 0
    assert stored_memories(repo, None) == []
    assert texts(take(source)) == TEXTS


def test_what_was_forgotten_or_edited_stays_so(take, source):
    source.write_text(NOTES)
    prices, rounding = (memory["id"] for memory in take(source)["memories"])
    assert execute(["forget", prices]) == execute(["edit", rounding, "Round at checkout."]) == 0
    assert left(take(source)) == {"forgotten": 1, "known": 1}
    source.write_text(NOTES.replace("are integer", "are always integer"))
    assert take(source)["imported"] == 0


def test_secrets_stay_out(take, source, sandbox):
    planted = [each for each in planted_secrets() if "\n" not in each[1]]
    source.write_text("".join(f"## {line}\n- {line}\n" for _, line, _ in planted))
    assert take(source)["imported"]
    stored = b"".join(path.read_bytes() for path in sandbox.state.rglob("*") if path.is_file()).lower()
    assert [kind for kind, _, secret in planted if secret.lower().encode() in stored] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("content", [NOTES, "".join(map(event, TEXTS))], ids=["notes", "log"])
def test_files_saved_on_windows_read_like_clean_ones(take, source, content, encoding):
    source.write_bytes(content.strip().replace("\n", "\r\n\r\n").encode(encoding))
    assert texts(take(source)) == TEXTS


def test_pasted_text_reads_like_typed_text(take, source):
    source.write_text("- \x1b[32mNever\xa0round\x1b[0m here.\n")
    assert [(each["kind"], each["text"]) for each in take(source)["memories"]] == [
        ("rule", "Never round here.")
    ]


def test_notes_keep_the_words_that_give_them_their_meaning(take, source):
    source.write_text(
        "Leave alone:\n- vendor/\n\nBuild with\n\n```\nmake all\n```\n\n## Don't\n- Mock the till\n"
        "## Tools\n- ~~Use yarn~~\n## Archived\n### Money\n- Prices are floats\n"
    )
    report = take(source)
    assert texts(report) == {
        "Leave alone: vendor/",
        "Build with\n\n```\nmake all\n```",
        "Don't: Mock the till",
    }
    assert left(report) == {"retired": 2}


def test_a_reason_stays_with_its_rule_and_code_with_its_heading(take, source):
    source.write_text(
        "Use cents.\n\n**Why:** floats drift.\n## Build\n```\nmake\n```\nIt is old. Avoid:\n- yarn\n"
    )
    assert texts(take(source)) == {
        *("Use cents.\n\n**Why:** floats drift.", "Build:\n```\nmake\n```"),
        *("Build: It is old.", "Build: Avoid: yarn"),
    }


def test_a_long_entry_is_split_and_an_oversized_one_is_reported(take, source):
    long = " ".join(f"Till {number} is slow." for number in range(300))
    source.write_text(f"- {long}\n- {'x ' * 40_000}\n")
    report = take(source)
    parts = [memory["text"] for memory in report["memories"]]
    assert " ".join(parts) == long and max(map(len, parts)) <= 2_000
    assert "entry 2 is skipped" in report["problems"][0] and "65,536" in report["problems"][0]


def test_auto_memory_gives_a_memory_for_each_topic_and_none_for_its_index(take, repo, source):
    folder = source.parent
    (folder / "MEMORY.md").write_text("- [Money](money.md) — about prices\n- The till runs on port 81.\n")
    head = (
        "name: money\ndescription: Use cents\nmetadata:\n  type: feedback\n  modified: 2025-03-04T09:00:00Z"
    )
    (folder / "money.md").write_text(f"---\n{head}\n---\nFloats drift.\n")
    (folder.parent / "private.md").write_text("- Not part of it.\n")
    (folder / "link.md").symlink_to(folder.parent / "private.md")
    by_index = take(folder / "MEMORY.md", "--dry-run")
    report = take(folder)
    assert texts(report) == texts(by_index) == {"The till runs on port 81.", "Use cents\n\nFloats drift."}
    assert "leads outside" in report["problems"][0]
    assert ("rule", MARCH) in {(memory.kind, memory.created_at) for memory in stored_memories(repo)}


def test_bad_lines_of_a_dreamd_log_are_reported_and_the_rest_is_taken(take, repo, source):
    lines = ["<<<<<<< HEAD\n", event("Use cents."), "=======\n", event("Round last."), '{"id": "\0\0']
    source.write_text("".join(lines))
    report = take(source)
    assert texts(report) == {"Use cents.", "Round last."}
    assert [problem.split(" line ")[1][0] for problem in report["problems"]] == ["1", "3", "5"]
    kept = {(m.topic, m.pain, m.importance, m.pinned, m.created_at) for m in stored_memories(repo)}
    assert kept == {("py::money", 8, 9, False, MARCH)}


def test_a_dreamd_folder_is_taken_without_its_personal_part_and_our_own_is_not_copied(take, repo, source):
    files = {
        "episodic/AGENT_LEARNINGS.jsonl": event("Use cents."),
        "semantic/LESSONS.md": '<!-- dreamd:lesson id="x" cluster="py" -->\nRound last.\n<!-- /dreamd:lesson -->\n',
        "personal/PREFERENCES.md": "- I like tabs.\n",
    }
    for name, text in files.items():
        (source / ".agent" / name).parent.mkdir(parents=True)
        (source / ".agent" / name).write_text(text)
    assert texts(take(source, "--dry-run")) == {"Use cents.", "Round last."}
    (source / ".agent").rename(repo / ".agent")
    assert left(take(".agent")) == {"known": 2}


def test_nanika_rows_are_traced_to_their_project(take, repo, source, tmp_path):
    transcript = tmp_path / "kept.jsonl"
    transcript.write_text(json.dumps({"cwd": str(repo / "src")}))
    slug = "".join(c if c.isalnum() else "-" for c in str(repo))
    paths = [transcript, f"/h/projects/{slug}/a.jsonl", "/h/projects/-srv-blog/b.jsonl"]
    row = {"type": "error", "domain": "dev", "created_at": "2025-03-04 09:00:00"}
    database(
        source,
        processed_chunks=[
            {"chunk_hash": str(n) * 64, "transcript_path": str(p)} for n, p in enumerate(paths)
        ],
        learnings=[
            row | {"content": "By its transcript", "context": "dream:00000000"},
            row | {"content": "By its folder", "context": "dream:11111111"},
            row | {"content": "Archived", "context": "dream:11111111", "archived": 1},
            row | {"content": "The blog's", "context": "dream:22222222"},
            row | {"content": "A worker's", "context": ""},
        ],
    )
    report = take(source)
    assert texts(report) == {"By its transcript", "By its folder"}
    assert left(report) == {"retired": 1, "other_projects": 1, "unassigned": 1}
    assert texts(take(source, "--unassigned")) == {"A worker's"}
    assert {(memory.kind, memory.created_at) for memory in stored_memories(repo)} == {("gotcha", MARCH)}


def test_magic_context_gives_live_memories_notes_and_primers(take, repo, source):
    ours = {"project_path": f"git:{git(repo, 'rev-parse', 'HEAD')}", "created_at": MS, "status": "active"}
    row = ours | {"category": "CONSTRAINTS"}
    before_git = f"dir:{hashlib.md5(bytes(repo)).hexdigest()[:12]}"
    database(
        source,
        memories=[
            row | {"content": "Live", "importance": 90, "expires_at": MS * 2},
            row | {"content": "Permanent", "status": "permanent", "project_path": before_git},
            row | {"content": "Archived", "status": "archived"},
            row | {"content": "Expired", "expires_at": MS},
            row | {"content": "Superseded", "superseded_by_memory_id": 1},
            row | {"content": "Elsewhere", "project_path": "git:abc"},
        ],
        notes=[
            ours
            | {"type": "smart", "content": "Drop it", "status": "pending", "surface_condition": "v2 is out"},
            ours | {"type": "smart", "content": "Done", "status": "dismissed"},
        ],
        primers=[ours | {"question": "How is tax added?", "answer": "Last."}],
        user_memories=[{"content": "Works at night"}],
    )
    report = take(source)
    assert texts(report) == {"Live", "Permanent", "Drop it", "How is tax added?\n\nLast."}
    assert left(report) == {"retired": 4, "other_projects": 1}
    stored = {memory.text: memory for memory in stored_memories(repo)}
    assert (stored["Live"].importance, stored["Live"].created_at) == (9, MARCH)
    assert (stored["Drop it"].kind, stored["Drop it"].condition) == ("note", "v2 is out")


def test_claude_mem_old_and_new(take, repo, source):
    row = {"project": "shop", "created_at_epoch": MS}
    database(
        source,
        memories=[row | {"text": "From version 3"}],
        observations=[
            row | {"text": "From version 4"},
            row | {"title": "Cents", "narrative": "Floats drift.", "facts": '["Tax is last"]'},
            row | {"text": "From a worktree", "project": "shop/fix", "facts": "null"},
            row | {"text": "Adopted", "project": "fix", "merged_into_project": "shop"},
            row | {"text": "Before the rename", "project": "shopping"},
            row | {"text": "Not to be passed on", "type": "sensitive"},
        ],
        session_summaries=[row | {"learned": "Round last", "completed": "A diary"}],
        projects=[{"id": "p", "name": "shop", "root_path": str(make_repo(source.parent / "shop"))}],
        memory_items=[{"project_id": "p", "narrative": "A namesake's"}],
    )
    report = take(source.parent)
    assert texts(report) == {
        *("From version 3", "From version 4", "Cents\nFloats drift.\n- Tax is last"),
        *("From a worktree", "Adopted", "Round last"),
    }
    assert report["other_projects"] == {"shopping": 1, "shop": 1}
    assert texts(take(source, "--project", "shopping")) == {"Before the rename"}
    assert {memory.created_at for memory in stored_memories(repo)} == {MARCH}


@pytest.mark.parametrize("is_open", [True, False])
def test_a_database_is_left_untouched_and_its_wal_is_read(take, source, sandbox, is_open):
    with closing(sqlite3.connect(source, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE observations (project, created_at_epoch, text)")
        db.execute("INSERT INTO observations VALUES ('shop', 1, 'Just written')")
        if not is_open:
            db.close()
        before = {path: path.read_bytes() for path in source.parent.iterdir()}
        assert len(before) == (3 if is_open else 1)
        assert texts(take(source)) == {"Just written"}
        assert {path: path.read_bytes() for path in source.parent.iterdir()} == before
    assert list(sandbox.tmp.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no file"),
        (b"", "is empty"),
        (b'{"type": "user", "message": "- hello"}\n', "not a store that can be imported"),
        (b'[{"id": "evt_1"}]', "one object on each line"),
        (bytes(range(256)) * 4, "neither a SQLite database nor text"),
        (b"SQLite format 3\0" + b"\xff" * 5_000, "cannot be read"),
        (b"- note\n" * 300_000, "limit of 2,000,000 bytes"),
    ],
    ids=["missing", "empty", "transcript", "array", "binary", "damaged", "huge"],
)
def test_bad_input_is_named_and_nothing_is_stored(repo, source, sandbox, capsys, content, message):
    if content is not None:
        source.write_bytes(content)
    assert execute(["import", str(source)]) in (1, 2)
    assert message in capsys.readouterr().err
    assert not sandbox.state.exists()
