"""A model compiles, code proves: `guard add` in plain words, `audit`, and what a dream makes of both."""

from unittest import mock

import pytest

from dreamhooks._dreamer.model_access import ModelAccess
from tests.support.checkout import commit, write
from tests.support.commands import decision
from tests.support.dreaming import ScriptedModel, make_memory, store_memories
from tests.support.transcripts import Session

LINT_FIRST = {
    "when": ["run git commit"],
    "after": ["edit *.py"],
    "needs": ["run make lint"],
    "do": "deny",
    "catches": ["edit a.py", "run git commit -m x"],
    "passes": ["edit a.py", "run make lint", "run git commit -m x"],
}
RULES = "# Shop\n\n## Before a commit\n\n- Always run `make lint`.\n\n## Style\n\n- Keep functions short.\n"


@pytest.fixture
def model():
    """It gives its `checks` to each rule that mentions lint."""

    def answer(material):
        rules = material.partition("<rules>")[2].splitlines()
        return {
            "rules": [{"number": int(r.split(".")[0]), "checks": model.checks} for r in rules if "lint" in r]
        }

    model = ScriptedModel(Compilation=answer)
    model.checks = [LINT_FIRST]
    with mock.patch.object(ModelAccess, "_choose", return_value=model):
        yield model


def sessions(repo, skipping, keeping, month=3):
    for day in range(skipping + keeping):
        session = Session(repo, start=f"2026-{month:02}-{day + 1:02}T09:00:00Z").user(
            f"Do part {month} {day}"
        )
        session.tool("Edit", {"file_path": f"{repo}/a.py"}).bash("make lint" if day >= skipping else "ls")
        session.bash("git commit -m x").user("Run the linter" if day == 0 else "Thanks").agent("Yes.").write()


def commit_rules(repo, monkeypatch, files):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-02-15T09:00:00Z")
    commit(repo, files)


def proposals(dh):
    return dh.json("run", "propose-guards")["proposed"]


@pytest.mark.parametrize(
    ("rule", "check", "catches", "passes"),
    [
        (
            "never commit to main",
            {"when": ["run git commit"], "branch": ["main", "master"]},
            ["branch main", 'run git commit -m "Fix"'],
            ["branch main", "run git checkout -b fix", 'run git commit -m "Fix"'],
        ),
        (
            "run the tests before you say done",
            {"when": ["finish"], "after": ["edit *"], "needs": ["run make test", "run pytest"]},
            ["edit cart.py", "finish"],
            ["edit cart.py", "run python -m pytest -q", "finish"],
        ),
        (
            "update the changelog before opening a PR",
            {"when": ["run gh pr create"], "along": ["edit CHANGELOG.md"]},
            ["edit a.py", "run gh pr create --fill"],
            ["edit CHANGELOG.md", "run git commit -am x", "run gh pr create --fill"],
        ),
        (
            "no Co-Authored-By in commits",
            {"when": ["run git commit"], "has": ["Co-Authored-By:"]},
            ["run git commit -m \"$(cat <<'EOF'\nFix\n\nCo-Authored-By: A <a@b.c>\nEOF\n)\""],
            ['run git commit -m "Fix"'],
        ),
        (
            "no `any` in .ts files",
            {"when": ["edit *.ts"], "has": [": any", "as any"]},
            ["edit src/a.ts: let a: any = 1"],
            ["edit src/a.ts: let a: anything // any will do"],
        ),
        (
            "the logger, not console.log",
            {"when": ["edit *.ts", "edit *.js"], "has": ["console.log("]},
            ["edit src/a.ts: console.log(1)"],
            ["edit src/a.ts: logger.info(1)"],
        ),
    ],
)
def test_an_everyday_rule_in_plain_words_takes_a_model_or_its_flags(dh, model, rule, check, catches, passes):
    checks = [check | {"do": "deny", "catches": catches, "passes": passes}]
    model.answers["Compilation"] = {"rules": [{"number": 1, "checks": checks}]}
    dh("config", "set", "backend", "none")
    flags = dh("guard", "add", *rule.split(), code=2).err
    assert all(f"--{name} " in flags for name in check.keys() - {"when"})

    dh("config", "set", "backend", "auto")
    assert dh.json("guard", "add", *rule.split())["patterns"] == check["when"]


def test_a_rule_in_any_language_is_compiled_once_with_the_projects_commands(dh, repo, model):
    write(repo, {"Makefile": "lint:\n\truff .\n", "package.json": '{"scripts": {"e2e": "x", "ci": "y"}}'})
    rule = "Vor jedem Commit muss lint laufen"

    assert "without then running `make lint`" in dh("guard", "add", rule, "--dry-run").out
    assert dh.json("guard", "add", rule, "--ask")["mode"] == "ask"
    dh("guard", "add", "pnpm, not npm")

    (material,) = model.materials("Compilation")
    assert "npm run e2e, npm run ci, make lint" in material
    assert dh.json("guard", "test", "git commit", "--given", "edit a.py")["decision"] == "ask"


@pytest.mark.parametrize(
    "flaw",
    [
        {"catches": ["run git push"]},
        {"passes": LINT_FIRST["catches"]},
        {"passes": []},
        {"when": ["run (a+)+$"]},
    ],
)
def test_a_check_that_fails_its_own_examples_is_no_guard(dh, model, flaw):
    model.checks = [LINT_FIRST | flaw]

    assert "found no check" in dh("guard", "add", "Always lint before a commit", code=2).err
    assert dh.texts() == []


def test_no_check_outranks_the_word_lists_guess(dh, model):
    assert "found no check" in dh("guard", "add", "Don't use `grep` in test code", code=2).err


def test_each_missing_step_of_a_rule_is_named_in_one_message(dh, model):
    tests = {"needs": ["run make test"], "passes": ["edit a.py", "run make test && git commit"]}
    model.checks = [LINT_FIRST, LINT_FIRST | tests]
    dh("guard", "add", "Always lint and test before a commit")

    reason = dh.json("guard", "test", "git commit", "--given", "edit a.py")["reason"]
    assert [reason.count(each) for each in ("make lint", "make test", "Always lint")] == [1, 1, 1]
    assert (
        "make lint" not in dh.json("guard", "test", "make lint; git commit", "--given", "edit a.py")["reason"]
    )


@pytest.mark.parametrize(
    "setting", [("config", "set", "backend", "none"), ("config", "set", "budget.daily_tokens", 0), ("off",)]
)
def test_where_no_model_may_be_asked_the_refusal_gives_the_flags(dh, model, setting):
    dh(*setting)

    assert '--needs "run make test"' in dh("guard", "add", "Always lint before a commit", code=2).err
    assert model.requests == []


def test_the_audit_counts_since_a_rule_was_written_and_one_step_guards_it(dh, repo, model, monkeypatch):
    commit(repo, {"scripts/old.sh": ""})
    (repo / "scripts/old.sh").unlink()
    rules = f"{RULES}- Run `scripts/old.sh` to seed the data.\n"
    commit_rules(repo, monkeypatch, {"CLAUDE.md": rules, "AGENTS.md": "Never use `git stash`.\n"})
    sessions(repo, 1, 0, month=1)
    sessions(repo, 2, 3)

    shown = dh("audit").out
    first, *others = dh.json("audit")["rules"]

    assert "broken on 2 of 5 occasions since 2026-02-15" in shown
    assert (first["place"], first["broken_before_written"], len(first["sessions"])) == ("CLAUDE.md:5", 1, 2)
    assert {row["place"]: (row["checkable"], row["outdated"], row["loading"]) for row in others} == {
        "AGENTS.md:1": (True, [], "never"),
        "CLAUDE.md:9": (False, [], "start"),
        "CLAUDE.md:10": (False, ["scripts/old.sh"], "start"),
    }
    assert "scripts/old.sh is gone" in shown and "Never loaded by Claude Code\n  AGENTS.md" in shown
    assert "guard add CLAUDE.md:5" in shown
    dh("guard", "add", "CLAUDE.md:5")
    assert dh.json("guard", "test", "git commit", "--given", "edit a.py")["decision"] == "deny"
    assert "It has a guard." in dh("audit").out
    assert len(model.requests) == 1
    assert "no rule at" in dh("guard", "add", "CLAUDE.md:99", code=2).err


def test_without_a_model_the_audit_checks_plain_bans_and_says_so(dh, repo, monkeypatch):
    commit_rules(repo, monkeypatch, {"CLAUDE.md": f"{RULES}- **Never** use `git stash`.\n"})
    Session(repo).user("Go").bash("git stash").write()
    dh("config", "set", "backend", "none")

    result = dh("audit")

    assert "broken 1 time since" in result.out and "No model was used" in result.err
    assert decision("git stash") is None


def test_a_dream_proposes_a_broken_written_rule_once_the_sessions_pay_for_the_call(
    dh, repo, model, monkeypatch
):
    commit_rules(repo, monkeypatch, {"CLAUDE.md": RULES})
    sessions(repo, 2, 1)
    assert (proposals(dh), model.requests) == ([], [])

    sessions(repo, 1, 3, month=4)
    (proposal,) = proposals(dh)

    assert "written in CLAUDE.md:5" in proposal["reason"]
    assert (
        "On 7 occasions in 7 past sessions it would have fired 3 times. You objected to 2."
        in proposal["reason"]
    )
    assert dh.json("guard")["guards"] == []
    dh("apply", 1)
    assert dh.json("guard", "test", "git commit", "--given", "edit a.py")["decision"] == "deny"


@pytest.mark.parametrize(("skipping", "count"), [(0, 0), (3, 1), (7, 0)])
def test_a_lesson_is_proposed_only_if_it_is_sometimes_broken(dh, repo, model, skipping, count):
    at_finish = {"when": ["finish"], "catches": ["edit a.py", "finish"], "passes": ["edit a.md", "finish"]}
    model.checks = [LINT_FIRST | at_finish]
    store_memories(repo, make_memory("Run `make lint` before you finish.", "rule", trust="confirmed"))
    sessions(repo, skipping, 7 - skipping)

    found = proposals(dh)

    assert ["denies running `git commit`" in each["reason"] for each in found] == [True] * count
    assert ("fired on 7 of 7 occasions" in dh("log", 2).out) == (skipping == 7)
