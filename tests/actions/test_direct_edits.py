"""Twins, contradictions, reworded guards, sharing and undo, as the user meets them."""

import shlex
import shutil

import pytest

from dreamhooks._core.change import Change, Edit, revise
from dreamhooks._core.memory import Anchor, Evidence
from dreamhooks._text.negation import are_opposed
from tests.support.agents import Server
from tests.support.checkout import commit, write
from tests.support.commands import decision, slash
from tests.support.dreaming import make_memory, run_task, store_memories, stored_memories, submit_as_task
from tests.support.sandbox import git


def test_remembering_what_was_merged_leaves_its_successor_alone(dh, repo, monkeypatch):
    fuller = make_memory("Prices are integer cents, also in refunds.")
    store_memories(repo, fuller, make_memory("Prices are cents.", status="merged", replaced_by=fuller.id))
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert dh.remember("Prices are cents.") == fuller.id

    assert dh.remember("Prices are cents.") != fuller.id
    assert fuller in stored_memories(repo)
    assert dh.texts() == ["Prices are cents.", fuller.text]


def test_a_note_and_a_fact_are_no_twins(dh):
    note = dh.json("note", "Drop the shim", "--when", "v2.0 is tagged")
    dh.remember("Drop the shim")

    assert dh.json("note")["notes"] == [note]
    assert len(dh.memories()) == 2


def test_a_reworded_note_waits_for_the_same(dh):
    note = dh.json("note", "Drop the shim", "--when", "v2.0 is tagged")
    dh("edit", note["id"], "Delete the shim")
    dh("reset")

    assert dh.json("note")["notes"] == [note | {"text": "Delete the shim"}]


def test_rewording_a_rule_suspends_its_guard_and_says_so(dh):
    rule = dh.json("guard", "add", "Use pnpm, not npm")["id"]

    assert "guard is suspended" in dh("edit", rule, "Use npm, not pnpm").err
    dh("guard", "pause", "all")
    dh("guard", "resume", "all")
    assert decision("npm ci") is None
    assert "suspended" in dh("guard").out
    dh("guard", "resume", rule)
    assert decision("npm ci") == "deny"
    dh("undo")
    dh("guard", "add", rule)
    assert (decision("npm ci"), decision("pnpm i")) == (None, "deny")


@pytest.mark.parametrize("forgotten", [0, 1])
def test_an_edit_takes_in_the_twin_that_it_would_make(dh, forgotten):
    ids = dh.remember("Use yarn"), dh.json("guard", "add", "Use pnpm, not npm")["id"]
    dh("pin", ids[1])
    dh("edit", ids[0], "use pnpm, not npm.")

    assert [(each["id"], each["pinned"]) for each in dh.memories()] == [(ids[0], True)]
    assert decision("npm ci") == "deny"
    dh("forget", ids[forgotten])
    assert dh.memories() == []


def test_twins_of_an_older_store_are_forgotten_together_and_come_back_as_one(dh, repo):
    twins = store_memories(repo, make_memory("Carts expire."), make_memory("carts expire"))
    dh("forget", *(twin.id for twin in twins))
    assert dh.memories() == []

    dh("restore", *(twin.id for twin in twins))
    assert len(dh.memories()) == 1


def test_a_rule_and_its_reverse_are_pointed_out_and_both_shown(dh, repo):
    old = dh.remember("Always use vitest, never jest")

    assert f"contradict rule {old}" in dh("remember", "Always use jest, never vitest").err
    assert dh("brief").out.count("Always use") == 2
    with Server(repo) as server:
        assert "contradict" in server.append("Never use vitest.")["message"]
    mined = make_memory("Use jest.", "rule", author="rules")
    submit_as_task(repo, Change("learned", reason="it was said twice", edits=(Edit(None, mined),)))
    report = dh("log", dh.json("log")["runs"][0]["run"]).out
    assert f"said twice. “Use jest.” seems to contradict rule {old}" in report


def test_a_lesson_that_a_model_judged_is_not_called_a_contradiction_by_its_words(dh, repo):
    dh.remember("Always use vitest, never jest")

    submit_as_task(repo, Change("learned", edits=(Edit(None, make_memory("Use jest in legacy/.", "rule")),)))

    report = dh("log", dh.json("log")["runs"][0]["run"]).out
    assert "Use jest in legacy/." in report
    assert "contradict" not in report


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use tabs, not spaces", "Use spaces", True),
        ("Don't squash commits", "Always squash commits", True),
        ("Use ruff instead of black for the API code", "Use black rather than ruff for the API code", True),
        ("Prefer httpx over requests", "Prefer requests over httpx.", True),
        ("Run the unit tests before the linter in CI", "Run the linter before the unit tests in CI", True),
        ("Run ruff and mypy", "Run mypy and ruff", False),
        ("Run ruff, mypy, black, pytest", "Run black, mypy, ruff, pytest", False),
        ("Always squash commits", "Squash commits always", False),
        ("Never push to main", "Do not push to main", False),
        ("Use pnpm, not npm", "Use pnpm, not yarn", False),
        ("Use pnpm, not npm", "Publish releases to the npm registry", False),
        ("Never commit without running the tests", "Run the tests before you commit", False),
        ("Never commit before the tests pass", "Make the tests pass before a commit", False),
    ],
)
def test_what_counts_as_a_contradiction(one, other, expected):
    assert are_opposed(one, other) == are_opposed(other, one) == expected


def test_a_shared_memory_stays_the_users_own_in_every_worktree(dh, repo, tmp_path, monkeypatch):
    dh("init")
    commit(repo)
    git(repo, "worktree", "add", other := tmp_path / "other")
    (rule,) = store_memories(repo, make_memory("Use pnpm, not npm", "rule", pinned=True))
    dh("guard", "add", rule.id)
    (shared,) = dh.json("share", rule.id)["shared"]

    for checkout in (repo, other):
        monkeypatch.chdir(checkout)
        (own,) = dh.memories()
        assert (own["id"], own["pinned"], own["evidence"][0]["source"]) == (
            rule.id,
            True,
            rule.evidence[0].source,
        )
        assert [each["id"] for each in dh.json("search", "pnpm")["memories"]] == [rule.id]
        assert dh("brief").out.count(rule.text) == 1 and "repeat" not in dh("brief").out
        assert decision("npm ci") == "deny"
    shutil.copytree(repo / ".agent", other / ".agent", dirs_exist_ok=True)
    monkeypatch.chdir(repo)
    dh("edit", shared["id"], "Use bun, not npm")
    assert (repo / shared["path"]).read_text().endswith("Use bun, not npm\n")
    monkeypatch.chdir(other)
    assert dh.texts() == ["Use bun, not npm"]


def test_a_teammates_later_wording_is_not_hidden(dh, repo):
    dh("init")
    (shared,) = dh.json("share", dh.remember("Carts expire hourly."))["shared"]
    write(repo, {shared["path"]: "Carts expire daily."})

    assert dh.texts() == ["Carts expire daily.", "Carts expire hourly."]
    assert "has other words now" in dh("share", dh.memories()[1]["id"], code=1).err


@pytest.mark.parametrize(
    "revision", [{"status": "archived"}, {"status": "replaced"}, {"text": "Carts expire daily."}], ids=str
)
def test_shared_words_that_the_user_gave_up_do_not_return_as_the_teams(dh, repo, revision):
    dh("init")
    dh("share", own := dh.remember("Carts expire hourly."))
    submit_as_task(repo, Change("corrected", edits=(revise(*stored_memories(repo), **revision),)))
    dh("apply", 1)

    assert "hourly" not in dh("brief").out + dh("list").out + dh("search", "carts").out
    dh("undo")
    assert [each["id"] for each in dh.memories()] == [own]


def test_a_guard_can_be_put_on_a_teammates_rule_by_its_id(dh, repo):
    write(repo, {".agent/memories/a.md": "Use pnpm, not npm."})
    dh("init")
    (shared,) = dh.memories()

    assert dh.json("guard", "add", shared["id"])["text"] == "Use pnpm, not npm."
    assert (decision("npm ci"), dh.texts()) == ("deny", ["Use pnpm, not npm."])


def test_an_approved_share_keeps_a_later_guard_and_pin_and_can_be_approved_again(dh, repo):
    dh("init")
    (rule,) = store_memories(
        repo, make_memory("Use pnpm, not npm", "rule", trust="confirmed", shareable=True)
    )
    run_task(repo, "promote-lessons")
    dh("guard", "add", rule.id)
    dh("pin", rule.id)
    for _ in range(2):
        dh("apply", 1)
        (file,) = repo.glob(".agent/memories/*.md")
        assert file.read_text().count(rule.text) == 1
        assert ([each["pinned"] for each in dh.memories()], decision("npm ci")) == ([True], "deny")
        dh("undo")
        assert not file.exists()


def test_sharing_a_stale_memory_warns(dh, repo):
    dh("init")
    (memory,) = store_memories(repo, make_memory("Totals are in cart.py.", anchors=(Anchor("cart.py"),)))

    assert "may be stale: cart.py" in dh("share", memory.id).err


def test_what_only_an_agent_wrote_survives_damage_and_a_move(dh, repo, sandbox, monkeypatch):
    commit(repo, {"a.py": ""})
    with Server(repo) as server:
        server.append("Carts expire hourly.")
        server.append("Refunds take a week.")
    (store,) = sandbox.state.glob("projects/*/store.db")
    store.write_bytes(b"junk" * 2000)
    dh("doctor", "--repair")
    monkeypatch.chdir(repo.rename(repo.with_name("moved")))
    dh("doctor", "--repair")

    assert dh.texts() == ["Carts expire hourly.", "Refunds take a week."]


@pytest.mark.parametrize(
    "typed",
    [
        "remember --globl Use pnpm",
        "remember 'Use pnpm' --everywhere",
        "remember Use pnpm --knd rule",
        "search carts --newest",
        "guard add pnpm, not npm --dryrun",
        "guard --soft pnpm, not npm",
        "note --urgent Order bags",
        "edit abc --force Use pnpm",
        "remember -g Use pnpm",
        "remember 'Use pnpm' -p",
        "search -a carts",
    ],
)
def test_a_mistyped_option_is_not_taken_for_text(dh, typed):
    assert "No such option" in dh(*shlex.split(typed), code=2).err
    assert dh.memories() == []


@pytest.mark.parametrize(
    "typed", ["-- --force is forbidden", "'--force is forbidden'", "--kind rule Never push with --force"]
)
def test_text_may_hold_an_option(dh, typed):
    dh("remember", *shlex.split(typed))

    assert "--force" in dh.texts()[0]


def test_an_edit_is_no_second_record(dh, repo):
    (mined,) = store_memories(repo, make_memory("Carts expire."))
    dh("edit", mined.id, "Carts expire hourly.")

    assert [each["witnesses"] for each in dh.memories()] == [1]


def test_a_later_confirmation_does_not_block_undo_and_a_later_edit_is_named(dh, repo):
    (mined,) = store_memories(repo, make_memory("Carts expire."))
    again = make_memory("carts expire", evidence=(Evidence("later", 3, "carts expire", mined.created_at),))
    submit_as_task(repo, Change("learned", edits=(Edit(None, again),)))
    dh("undo", 1)
    assert dh.memories() == []
    dh("undo", 3)
    assert [each["witnesses"] for each in dh.memories()] == [2]

    submit_as_task(repo, Change("corrected", edits=(revise(*stored_memories(repo), text="Carts last."),)))
    assert "`dreamhooks undo 5`" in dh("undo", 1, code=1).err


def test_a_short_option_within_a_sentence_is_text(dh):
    dh("remember", "Never", "push", "with", "-f")

    assert "Never push with -f" in dh("search", "push", "-f").out


def test_an_imported_note_says_that_its_condition_is_unread(dh, repo):
    store_memories(repo, make_memory("Renew it.", "note", condition="after 2999-01-01"))

    assert "until a dream has read its condition" in dh("note").out
    dh("run", "evaluate-smart-notes", "--backend", "none")
    assert "until a dream" not in dh("note").out


def test_the_slash_command_tells_an_option_from_text_too(dh):
    assert "No such option" in slash("remember --globl Use pnpm")
    slash("remember -- --force is forbidden")
    slash('remember Run "make test" with --fast')

    assert dh.texts() == ["--force is forbidden", 'Run "make test" with --fast']


def test_a_rule_that_contradicts_the_teams_is_pointed_out(dh, repo):
    write(repo, {".agent/memories/a.md": "Use pnpm, not npm."})
    dh("init")
    (shared,) = dh.memories()

    assert f"contradict rule {shared['id']}" in dh("remember", "Use npm, not pnpm.").err
