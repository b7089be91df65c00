"""What every reader must do. A new one fails here until `WRITERS` can write the story in its agent's format."""

import json
import runpy
from pathlib import Path

import pytest

from dreamhooks._sources.transcripts.events import Call, Prompt, Reply, Result
from dreamhooks._sources.transcripts.lines import session_of
from dreamhooks._sources.transcripts.readers import reader as readers
from dreamhooks._sources.transcripts.sweep import client_transcripts
from dreamhooks._sources.transcripts.transcript import first_cwd, read_events, read_transcript
from tests.support.other_agents import write_codex, write_gemini
from tests.support.sandbox import ROOT
from tests.support.transcripts import Session

EXAMPLE = runpy.run_path(ROOT / "examples/extending/_sources/transcripts/readers/chatter.py")["READER"]
READERS = [EXAMPLE, *readers.all_readers()]
STORY = [
    ("user", "Run the tests"),
    ("bash", "npm test", "npm: command not found", True),
    ("bash", "pnpm test", "ok", False),
    ("agent", "They pass."),
    ("user", "Thanks, café next"),
    ("agent", "Welcome."),
]


def write_claude_code():
    session = Session("/shop")
    for step, *arguments in STORY:
        getattr(session, step)(*arguments)
    return session.write()


def write_chatter():
    lines = [{"chatter": 1, "cwd": "/shop"}]
    for step, text, *outcome in STORY:
        lines.append({"kind": "run" if outcome else step, "text": text, "call": text})
        lines += [{"kind": "ran", "call": text, "text": outcome[0], "exit": outcome[1]}] if outcome else []
    path = Path.home() / ".chatter" / "first.jsonl"
    path.parent.mkdir()
    path.write_text("".join(json.dumps(line | {"time": "2026-03-01T09:00:00Z"}) + "\n" for line in lines))
    return path


WRITERS = {
    "claude-code": write_claude_code,
    "chatter": write_chatter,
    "codex": write_codex,
    "gemini": write_gemini,
}


@pytest.fixture(params=READERS, ids=lambda reader: reader.name)
def path(request, monkeypatch):
    monkeypatch.setattr(readers, "all_readers", lambda: READERS)
    path = WRITERS[request.param.name]()
    assert list(request.param.find()) == [str(path)]
    assert readers.reader_for(str(path)) is request.param
    return path


def test_the_events_come_in_order_with_their_place_and_time(path):
    events = list(read_events(str(path)))
    assert list(map(type, events)) == [Prompt, Call, Result, Call, Result, Reply, Prompt, Reply]
    assert [(e.call.command, e.failed) for e in events if isinstance(e, Result)] == [
        ("npm test", True),
        ("pnpm test", False),
    ]
    assert len({event.stamp.id for event in events}) == len(events)
    data = path.read_bytes()
    for stamp in (event.stamp for event in events):
        assert data[: stamp.position.offset].count(b"\n") + 1 == stamp.line
        assert (stamp.cwd, stamp.session, stamp.at // 3600) == ("/shop", session_of(str(path)), 492321)
    assert first_cwd(str(path)) == "/shop"


def test_the_story_condenses_to_the_same_turns(path):
    assert [(turn.speaker, turn.text) for turn in read_transcript(str(path)).turns] == [
        STORY[0],
        ("failure", "Failed: npm test\nError: npm: command not found"),
        ("tool", "Failed: npm test\nError: npm: command not found\nWorked: pnpm test"),
        ("failure", "Failed: npm test\nError: npm: command not found\nWorked: pnpm test"),
        *STORY[3:],
    ]


def test_a_file_cut_anywhere_resumes_to_the_same_turns(path):
    data, whole = path.read_bytes(), read_transcript(str(path)).turns
    for cut in range(0, len(data), 23):
        path.write_bytes(data[:cut])
        first = read_transcript(str(path))
        path.write_bytes(data)
        assert {*first.turns, *read_transcript(str(path), first.resume).turns} == set(whole)


@pytest.mark.parametrize("junk", [None, 7, "\ud83d", [], {}])
def test_damaged_and_mistyped_lines_cost_only_themselves(path, junk):
    first, *rest = path.read_text().splitlines()
    spoiled = [json.dumps(fields | {key: junk}) for fields in map(json.loads, rest) for key in fields]
    path.write_text("\n".join([first, "{torn", *spoiled, *rest, ""]))
    reading = read_transcript(str(path))
    assert reading.malformed_lines == [2]
    assert "Welcome." in [turn.text for turn in reading.turns]


def test_the_sweep_lists_what_the_readers_find():
    path = write_claude_code()
    assert list(client_transcripts()) == [str(path)]


def test_claude_code_names_the_branch_and_a_hooks_reason():
    session = Session("/shop").bash("git push", "")
    session.records[0]["gitBranch"] = "main"
    session.tool(
        "Bash", {"command": "ls"}, "PreToolUse:Bash hook error: [~/check.sh]: Use eza.\n", failed=True
    )
    events = list(read_events(str(session.write())))
    assert (events[0].stamp.branch, events[1].hook_refusal, events[3].hook_refusal) == (
        "main",
        "",
        "Use eza.",
    )
