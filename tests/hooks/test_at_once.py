"""What the user sees of the hooks, and how soon a correction reaches other contexts."""

import json

import pytest

from dreamhooks._core.clock import now, rfc3339
from dreamhooks._hooks.shown import MOST_RECALLS_SHOWN
from dreamhooks._text.friction.friction import may_state_rule
from tests.support.api import schema_title
from tests.support.checkout import write
from tests.support.commands import hook, slash, state_path
from tests.support.leaks import files_holding
from tests.support.recalling import ERROR, REPORT, decision, fix, learn, prompted, said
from tests.support.transcripts import Session

STATED, RULE = "from now on always use pnpm", "Always use pnpm"
CORRECTION, LESSON = "No, that is wrong: the till works in whole cents", "Store prices as integer cents."
FACT = "The invoice exporter rounds currency amounts with bankers rounding"
QUESTION = "how does the invoice exporter round currency amounts?"


@pytest.fixture
def typing(repo, sandbox):
    """Sends a prompt of a session, without ending its turn."""

    def typing(prompt, session=None):
        session = (session or Session(repo, start=rfc3339(now() - 60))).user(prompt)
        hook("UserPromptSubmit", session, prompt=prompt)
        sandbox.wait_for_background()
        return session

    return typing


def shown(event, **fields):
    return hook(event, **fields).get("systemMessage", "")


def reading(path):
    return {"tool_name": "Read", "tool_input": {"file_path": path}}


def test_a_stated_rule_reaches_a_parallel_session_once_while_its_turn_goes_on(repo, typing, model):
    hook("SessionStart", session_id="asking")
    own = Session(repo, start=rfc3339(now()))
    hook("SessionStart", session_id=own.session_id)
    typing(STATED, own)

    output = hook("UserPromptSubmit", session_id="asking", prompt="go")
    assert RULE in output["hookSpecificOutput"]["additionalContext"]
    assert f'Passed on what you said: "{RULE}"' in output["systemMessage"]
    assert prompted("go") == prompted("go", session_id=own.session_id) == ""
    assert model.api.requests == []


def test_with_consent_a_correction_is_mined_when_its_turn_ends(dh, typing, model, sandbox):
    dh("config", "set", "consent", "true")
    model.teach("the till works in whole cents", LESSON)
    calm = typing("Add a tax function")
    hook("Stop", calm.agent("Done."))
    session = typing(f"{CORRECTION}, always")
    assert model.materials("Extraction") == []

    hook("Stop", session.agent("Mended."))
    sandbox.wait_for_background()
    assert dh.texts() == [LESSON] and "tax function" not in json.dumps(model.api.requests)
    line = shown("UserPromptSubmit", session=session, prompt="go")
    assert f'A dream learned 1: "{LESSON[:-1]}"' in line
    dh("undo", line.partition("/dream undo ")[2].partition("`")[0])
    assert dh.texts() == [] and shown("UserPromptSubmit", prompt="go") == ""


def test_a_rule_that_the_model_rewords_is_not_passed_on_twice(dh, typing, model, sandbox):
    dh("config", "set", "consent", "true")
    model.teach("always use pnpm", "Use pnpm as the package manager.")
    model.relations.append(("same", f"{RULE}.", "Use pnpm as the package manager."))
    hook("SessionStart", session_id="asking")
    session = typing(STATED)
    passed_on = prompted("go")
    assert RULE in passed_on
    hook("Stop", session.agent("Noted."))
    sandbox.wait_for_background()

    assert dh.texts() == ["Use pnpm as the package manager."] and prompted("go") == ""
    dh("forget", passed_on.partition("- [")[2].partition("]")[0])
    assert dh.texts() == []


def test_a_correction_outlasts_compaction_and_clear_even_when_the_brief_is_full(dh, repo, typing):
    dh("config", "set", "brief.max_bytes", 60)
    session = Session(repo, start=rfc3339(now() - 60))
    hook("SessionStart", session)
    typing(STATED, session)

    assert RULE not in dh("brief").out
    assert RULE in said("SessionStart", session.session_id, source="compact")
    hook("SessionStart", session_id="asking", source="clear")
    assert RULE in prompted("go")


def test_a_rule_that_did_not_look_like_a_correction_is_taken_before_compaction(dh, typing, sandbox):
    dh("dream", "--backend", "none")
    session = typing("Migrations must be reversible.")
    hook("SessionStart", session)
    sandbox.wait_for_background()
    assert hook("PreCompact", session) == {}
    sandbox.wait_for_background()
    assert "reversible" in said("SessionStart", session.session_id, source="compact")


def test_what_was_known_when_a_session_began_is_no_news(dh):
    dh("config", "set", "brief.max_bytes", 1)
    dh.remember(FACT)
    hook("SessionStart", session_id="asking")
    assert prompted("go") == ""
    dh.remember(LESSON)
    assert LESSON in prompted("go")


@pytest.mark.parametrize("how", ["paste", "task", "tag", "private", "off", "forgotten"])
def test_words_that_are_not_the_users_to_keep_are_not_passed_on(dh, repo, typing, sandbox, how):
    words = "From now on always use quincejelly."
    session = Session(repo, start=rfc3339(now() - 60)).user("Hello")
    hook("SessionStart", session_id="asking")
    if how == "task":
        session.user(words).records[-1]["origin"] = {"kind": "task-notification"}
    elif how in ("private", "off"):
        session.write()
        dh(how, *[session.session_id] * (how == "private"))
    wrapped = {"paste": f'<pasted_content id="1">\n{words}\n</pasted_content id="1">', "task": "Go"}
    wrapped["tag"] = f"<private>{words}</private>"
    typing(f"{wrapped.get(how, words)}\n\nAlways run the linter before you push.", session)
    if how == "forgotten":
        assert "quincejelly" in "".join(dh.texts())
        dh("private", session.session_id)
    dh("on")

    assert ("linter" in prompted("go")) == (how in ("paste", "task", "tag"))
    assert "quincejelly" not in "".join(dh.texts()) + dh("why", "asking").out
    assert how == "paste" or files_holding(["quincejelly"], sandbox.state) == []


def test_a_rule_downloads_nothing_unasked(typing, monkeypatch):
    monkeypatch.delenv("DREAMHOOKS_ENVIRONMENT")
    hook("Stop", typing(STATED))
    assert not state_path("starts").exists()


def test_each_delivery_is_one_line_that_why_explains_and_quiet_silences(dh, repo):
    write(repo, {"cart.py": "MAX_ITEMS = 50\n"})
    fact, gotcha = dh.remember(FACT), dh.remember("MAX_ITEMS in cart.py is also in the \x1b[31mdatabase.")
    guard = dh.json("guard", "add", "Use pnpm, not npm", "--deny")["id"]

    def lines(session):
        npm = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
        return [
            shown("UserPromptSubmit", session_id=session, prompt=QUESTION),
            shown("PreToolUse", session_id=session, **reading("cart.py")),
            shown("PreToolUse", session_id=session, **npm),
            shown("SessionStart", session_id=session, source="clear"),
        ]

    at_prompt, at_file, at_guard, at_start = lines("loud")
    assert at_prompt == f'dreamhooks: Recalled "{FACT}". `/dream forget {fact}` removes it.'
    assert f"/dream forget {gotcha}" in at_file and at_file.isprintable()
    assert f"/dream guard pause {guard}" in at_guard and "3 memories" in at_start
    given = [(each["channel"], each["id"]) for each in dh.json("why")["deliveries"]]
    assert given[:3] == [("prompt", fact), ("file", gotcha), ("guard", guard)] and len(given) == 6
    dh("forget", fact)
    assert "At a file: cart.py" in dh("why", "lo").out and "bankers" not in dh("why").out
    assert "Nothing is noted" in dh("why", "nobody", code=2).err

    dh("restore", fact)
    assert "quiet is true" in slash("config set quiet true")
    assert lines("quiet") == [""] * 4 and len(dh.json("why")["deliveries"]) == 6


def test_a_recall_from_the_record_is_shown_in_its_own_words(dh, repo):
    learn(dh, fix(repo), decision(repo))
    dh("config", "set", "brief.max_bytes", 1)
    call = {"tool_name": "Bash", "tool_input": {"command": "make client"}, "error": f"Exit code 1\n{ERROR}"}
    assert 'For this error, recalled "ran make snapshot" (20' in shown("PostToolUseFailure", **call)
    line = shown("UserPromptSubmit", prompt=REPORT)
    assert 'Recalled "user: ' in line and "(2026-03-01, session " in line


@pytest.mark.parametrize("prompt", ["Whenever you like, add a tax function", "Never mind, add the tax"])
def test_a_word_that_only_resembles_a_rule_hastens_nothing(prompt):
    assert not may_state_rule(prompt) and may_state_rule(f"{prompt}. **Always**, please.")


def test_a_session_shows_only_its_first_recalls(dh, repo, monkeypatch):
    lines = []
    for number in range(MOST_RECALLS_SHOWN + 1):
        write(repo, {f"part{number}.py": f"SIZE_{number} = 1\n"})
        dh.remember(f"SIZE_{number} in part{number}.py is shared.")
        monkeypatch.setenv("DREAMHOOKS_NOW", rfc3339(now() + 5))
        lines.append(shown("PreToolUse", **reading(f"part{number}.py")))

    assert all(lines[:-1]) and "/dream why" in lines[-2] and not lines[-1]
    assert len(dh.json("why")["deliveries"]) == len(lines)


def test_in_the_client_a_correction_reaches_a_parallel_session_and_outlasts_compaction(
    dh, client, api, repo, model, sandbox, monkeypatch
):
    def turns():
        return [body for body in api.requests if not schema_title(body)]

    def last_request():
        return json.dumps(turns()[-1])

    model.teach("the till works in whole cents", LESSON)
    client.install_plugin(consent="true")
    with client.session(repo) as first, client.session(repo) as parallel:
        parallel.type("Add a tax function")
        first.type(CORRECTION)
        first.wait_until(lambda: LESSON in dh.texts(), "the lesson")
        sandbox.wait_for_background()
        parallel.type("Go on")
        assert LESSON in last_request() and "Passed on" not in last_request()
        assert parallel.shows("Passed on what you said")

        first.command("/compact", until="The agent has the brief, with 1 memory")
        first.wait_until(lambda: first.shows("A dream learned 1"), "what was learned")
        first.type("Go on")
        assert LESSON in last_request() and CORRECTION not in last_request()

        calls = len(turns())
        first.command("/dream why", until="In the brief after compaction")
        first.command("/dream off", until="dreamhooks is off in")
        assert len(turns()) == calls
        first.type("Go on")
        assert "dreamhooks is off" not in last_request() and "A hook has already run it" not in last_request()
