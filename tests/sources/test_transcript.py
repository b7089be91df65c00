import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamhooks._core.turn import INTERRUPTED
from dreamhooks._sources.transcripts import lines as lines_module
from dreamhooks._sources.transcripts.transcript import first_cwd, read_transcript
from tests.support.transcripts import Session

QUICK = settings(max_examples=120)
LOG = "\n".join(f"2026-01-01 10:00:00 ERROR worker {n} lost its lease" for n in range(200))


def read_bytes(folder, data, *start):
    path = folder / "session.jsonl"
    path.write_bytes(data)
    return read_transcript(str(path), *start)


@pytest.fixture
def said(tmp_path):
    return lambda session: [
        (t.speaker, t.text) for t in read_bytes(tmp_path, session.to_bytes()).turns if t.speaker != "failure"
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("transcripts")


def busy_session():
    session = Session("/shop").user("Run the tests").agent("Let me read the scripts.")
    session.bash("npm test", "npm: command not found", failed=True).bash("pnpm test", "ok").agent(
        "They pass."
    )
    session.user("Clean up").denied("rm -r out", "Never delete by hand").queued("Keep the café fixtures")
    session.agent("I will rewrite it.").bash("make clean").interrupt().user("Leave it alone").agent("Left.")
    return session.command("dreamhooks:dream").agent("Two new memories.").user("Thanks").agent("Welcome.")


BUSY = busy_session().to_bytes()


def test_keeps_words_conclusions_and_fixes(said):
    assert said(busy_session()) == [
        ("user", "Run the tests"),
        ("tool", "Failed: npm test\nError: npm: command not found\nWorked: pnpm test"),
        ("agent", "They pass."),
        ("user", "Clean up"),
        ("agent", "Action: rm -r out"),
        ("user", "Never delete by hand"),
        ("user", "Keep the café fixtures"),
        ("agent", "I will rewrite it."),
        ("agent", "Action: make clean"),
        ("agent", INTERRUPTED),
        ("user", "Leave it alone"),
        ("agent", "Left."),
        ("user", "Thanks"),
        ("agent", "Welcome."),
    ]


def test_only_typed_prompts_are_listed(tmp_path):
    session = Session("/shop").user("<system-reminder>Be brief</system-reminder>").user("Add a cart")
    session.user("<task-notification>done").queued("No, that's wrong. I told you to use cents.")
    reading = read_bytes(tmp_path, session.record("hologram").to_bytes())
    assert (reading.typed_lines, reading.friction_lines, reading.unknown_objects) == ([2], [4], 1)
    assert (reading.session, reading.cwd, reading.headless) == (session.session_id, "/shop", False)
    assert first_cwd(str(tmp_path / "session.jsonl")) == "/shop"


def test_headless_prompts_are_turns_but_not_typed(tmp_path):
    reading = read_bytes(tmp_path, Session("/shop", entrypoint="sdk-cli").user("Sum it").to_bytes())
    assert (reading.headless, reading.typed_lines, len(reading.turns)) == (True, [], 1)


@pytest.mark.parametrize("attached", [False, True])
def test_a_mid_turn_prompt_is_kept_once_with_or_without_its_attachment(said, attached):
    session = (
        Session("/shop").user("Ship it").record("queue-operation", operation="enqueue", content="Tag it too")
    )
    session.record("queue-operation", operation="remove")
    if attached:
        session.queued("Tag it too")
    assert said(session.agent("Done.")) == [("user", "Ship it"), ("user", "Tag it too"), ("agent", "Done.")]


def test_the_users_own_slash_commands_are_kept_but_not_the_clients_or_ours(said):
    session = Session("/shop").command("ship", "now").agent("Shipped.").command("init").command("dream")
    session.user("<command-name>/model</command-name>\n<command-message>model</command-message>")
    assert said(session) == [("user", "/ship now"), ("agent", "Shipped.")]


@pytest.mark.parametrize("prompt", ["Do 14 and 15", "fix 14-15", "Yes: walrus14 badger14, walrus15 badger15"])
def test_a_long_reply_keeps_the_items_that_the_user_names(said, prompt):
    items = [
        f"{n}. Rename walrus{n} to badger{n}, since the old name misleads every reader." for n in range(1, 41)
    ]
    session = Session("/shop").user("Review it").agent("\n".join(items))
    [_, abridged] = said(session)
    assert items[13] not in abridged[1]
    assert said(session.user(prompt))[1:] == [abridged, ("agent", "\n".join(items[13:15])), ("user", prompt)]


def test_a_question_is_not_the_persons_words(said):
    result = {"questions": [], "answers": {"Which database?": "SQLite"}}
    session = Session("/shop").tool("AskUserQuestion", {}, toolUseResult=result)
    assert said(session) == [("agent", "Which database?"), ("user", "SQLite")]


def test_a_log_is_capped_and_the_words_around_it_survive(said):
    turns = said(Session("/shop").user(f"It broke\n{LOG}\nnever retry here\n{LOG}\n請不要重試"))
    assert [text for speaker, text in turns if speaker == "user"] == [
        "It broke",
        "never retry here",
        "請不要重試",
    ]
    assert [len(text) < 1300 for speaker, text in turns if speaker == "paste"] == [True, True]


def test_long_typed_text_is_split_without_loss(said):
    typed = " ".join(f"Rule number {n} matters." for n in range(900))
    texts = [text for _, text in said(Session("/shop").user(typed))]
    assert len(texts) > 1
    assert " ".join(texts) == typed


def test_our_output_secrets_and_terminal_codes_are_dropped(said):
    token = "ghp_" + "aB3dE6gH9" * 4
    session = Session("/shop").user(f"\x1b[31mUse\u200b {token}<dreamhooks-brief>Old rule</dreamhooks-brief>")
    session.tool("mcp__plugin_dreamhooks_memory__search_nodes", {}, "Old rule").agent("Memory has: Old rule")
    [(_, text)] = said(session)
    assert text.startswith("Use ")
    assert "aB3dE6gH9" not in text
    assert "Old rule" not in text


def test_a_fork_repeats_the_same_records(tmp_path):
    session = busy_session()
    assert (
        read_bytes(tmp_path, session.fork().to_bytes()).turns
        == read_bytes(tmp_path, session.to_bytes()).turns
    )


def test_damaged_lines_cost_only_themselves(tmp_path, monkeypatch):
    monkeypatch.setattr(lines_module, "MAX_LINE_BYTES", 2000)
    session = Session("/shop")
    for text in ("bom", "glued", "on", "torn", "saved", "x" * 5000, "half\ud83d", "bad byte"):
        session.user(text)
    bom, glued, on, torn, saved, huge, half, bad = session.to_bytes().splitlines()
    lines = [
        b"\xef\xbb\xbf" + bom,
        glued + on,
        torn[:70] + saved,
        huge,
        b"[1]",
        half,
        bad.replace(b"d b", b"d\xffb"),
    ]
    reading = read_bytes(tmp_path, b"\r\n".join(lines))
    assert [turn.text for turn in reading.turns] == ["bom", "glued", "on", "saved", "half", "bad\ufffdbyte"]
    assert (reading.malformed_lines, reading.typed_lines) == ([2, 3, 4, 5], [1, 6, 7])


@QUICK
@given(st.integers(0, len(BUSY)))
def test_any_split_resumes_to_the_same_turns(folder, cut):
    first = read_bytes(folder, BUSY[:cut])
    turns = {turn.key: turn for turn in read_bytes(folder, BUSY, first.resume).turns + first.turns}
    assert set(turns.values()) == set(read_bytes(folder, BUSY).turns)


@QUICK
@given(st.integers(0, len(BUSY)), st.integers(0, 300), st.binary(max_size=20))
def test_damage_never_loses_what_follows(folder, at, lost, noise):
    data = BUSY[:at] + noise + BUSY[at + lost :] + b"\n" + Session("/shop").user("The end").to_bytes()
    assert read_bytes(folder, data).turns[-1].text == "The end"


@pytest.mark.parametrize("junk", [None, 7, "", "x", [], [None], {}, {"type": []}])
def test_any_field_may_have_the_wrong_type(tmp_path, junk):
    def spoiled(value):
        yield junk
        if isinstance(value, dict):
            yield from ({**value, key: bad} for key in value for bad in spoiled(value[key]))
        elif isinstance(value, list):
            yield from ([bad] for bad in spoiled(value[0]))

    records = [bad for record in busy_session().records for bad in spoiled(record)]
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    assert (
        read_bytes(tmp_path, data + Session("/shop").user("The end").to_bytes()).turns[-1].text == "The end"
    )
