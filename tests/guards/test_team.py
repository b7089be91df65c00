"""Guards that come from a teammate or from hookify, and guards that have had their day."""

import shutil

import pytest

from dreamhooks._team.memory_file import shared_id
from tests.support.checkout import write
from tests.support.commands import decision, hook
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session


def proposed(dh):
    return [each["reason"] for each in dh.json("run", "propose-guards", "--backend", "none")["proposed"]]


def test_a_shared_guard_is_proposed_in_a_clone_and_again_when_it_changes(dh, repo, monkeypatch):
    clone = make_repo(repo.parent / "clone")

    def pull():
        shutil.copytree(repo / ".agent", clone / ".agent", dirs_exist_ok=True)
        monkeypatch.chdir(clone)

    dh("init")
    rule = dh.json("guard", "add", "Only CI deploys", "--run", "make deploy")["id"]
    dh("share", rule)
    assert proposed(dh) == []
    Session(clone).user("Ship").bash("make deploy").user("No, never run make deploy").write()

    pull()
    (reason,) = proposed(dh)
    assert "shares this guard" in reason and "it would have stopped 1. You objected to 1." in reason
    assert decision("make deploy") is None
    dh("apply", 1)
    assert (decision("make deploy"), proposed(dh)) == ("deny", [])

    monkeypatch.chdir(repo)
    dh("edit", rule, "Only CI deploys or publishes")
    dh("guard", "add", rule, "--run", "make deploy|publish")
    pull()
    assert ["has changed this guard" in each for each in proposed(dh)] == [True]
    assert decision("make publish") is None
    dh("apply", 2)
    assert (decision("make publish"), len(dh.json("guard")["guards"])) == ("deny", 1)

    monkeypatch.chdir(repo)
    dh("guard", "remove", rule)
    assert not any("guard:" in path.read_text() for path in repo.glob(".agent/memories/*.md"))


@pytest.mark.parametrize("field", ['[{"when": ["run *"]}]', "[{", '[{"when": "run a", "code": "x"}]', "[7]"])
def test_a_shared_guard_that_is_not_valid_is_named_and_not_proposed(dh, repo, field):
    dh("init")
    write(repo, {".agent/memories/a.md": f"---\nguard: {field}\n---\nOnly CI deploys\n"})

    assert proposed(dh) == []
    assert ".agent/memories/a.md is not valid" in dh("log", dh.json("log")["runs"][0]["run"]).out


def condition(field, operator, pattern):
    return f"\n  - field: {field}\n    operator: {operator}\n    pattern: {pattern}"


@pytest.mark.parametrize(
    ("head", "meaning"),
    [
        ("event: bash\npattern: rm\\s+-rf\naction: block", "denies running `rm -rf`"),
        (
            "event: bash\npattern: 'git\\s+push.*(--force|-f)'",
            "reminds on running `git push --force` or `git push -f`",
        ),
        ("event: bash\npattern: DROP TABLE", "reminds on calling `Bash DROP TABLE`"),
        ("event: file\npattern: console\\.log\\(", "reminds on editing any file with `console.log(`"),
        (
            "event: file\nconditions:"
            + condition("file_path", "regex_match", "\\.tsx?$")
            + condition("new_text", "contains", "as any"),
            "reminds on editing `*.tsx` or `*.ts` with `as any`",
        ),
        (
            "event: file\nconditions:" + condition("file_path", "contains", "/dist/"),
            "reminds on editing `dist/`",
        ),
        (
            "event: stop\nconditions:" + condition("transcript", "not_contains", "npm test|pytest"),
            "without then running `npm test` or `pytest`",
        ),
        ("event: bash\npattern: chmod\\s+[0-7]{3}", None),
        ("event: bash\npattern: git commit.*Signed-off", None),
        ("event: bash\npattern: ((a+)+$", None),
        ("enabled: false\nevent: bash\npattern: rm", None),
    ],
)
def test_a_hookify_rule_is_proposed_if_it_translates_and_named_if_not(dh, repo, head, meaning):
    write(repo, {".claude/hookify.one.local.md": f"---\nname: one\n{head}\n---\n\nThink again.\n"})

    shown = dh("import", ".claude").out
    dh("import", ".claude/hookify.one.local.md")

    reasons = [each["reason"] for each in dh.json("review")["proposals"]]
    assert [f"{meaning}." in each for each in reasons] == [True] * bool(meaning), reasons
    assert ("hookify.one.local.md is not taken" in shown) == (not meaning)
    assert dh.json("guard")["guards"] == []
    if meaning:
        dh("apply", 1)
        assert [each["text"] for each in dh.json("guard")["guards"]] == ["Think again."]


def test_a_guard_that_keeps_being_overridden_is_offered_for_retirement(dh):
    dh("guard", "add", "Test first", "--run", "git push", "--needs", "run make test")
    for _ in range(3):
        assert proposed(dh) == []
        for event in ("PreToolUse", "PostToolUse"):
            hook(event, tool_name="Bash", tool_input={"command": "git push"})

    assert proposed(dh) == ["It fired 3 times and was overridden 3 times. The rule itself stays."]
    dh("apply", 1)
    assert (dh.json("guard")["guards"], dh.texts(), proposed(dh)) == ([], ["Test first"], [])


def test_a_guard_that_apply_puts_on_a_shared_rule_reaches_its_file(dh, repo):
    dh("init")
    dh("share", dh.json("remember", "Never run `make deploy`")["id"])
    (file,) = repo.glob(".agent/memories/*.md")
    Session(repo).user("Fix it").bash("make deploy").user("No, never run `make deploy`").write()
    assert len(proposed(dh)) == 1

    dh("apply", 1)
    assert "run make deploy" in file.read_text() and proposed(dh) == []
    dh("undo")
    assert "guard:" not in file.read_text()


def test_a_guard_that_was_idle_through_many_sessions_is_offered_for_retirement(dh, repo, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-01-01T09:00:00Z")
    dh("guard", "add", "pnpm, not npm")
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-25T09:00:00Z")
    assert proposed(dh) == []
    for day in range(1, 21):
        Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(f"Do part {day}").agent("Done.").write()

    assert proposed(dh) == ["It has not fired in 83 days and 20 sessions. The rule itself stays."]


def test_adding_a_shared_rule_by_its_id_takes_the_guard_in_its_file(dh, repo):
    dh("init")
    write(
        repo,
        {".agent/memories/a.md": '---\nguard: [{"when": "run make deploy", "do": "ask"}]\n---\nCI deploys\n'},
    )
    assert decision("make deploy") is None

    dh("guard", "add", shared_id(".agent/memories/a.md"))

    assert decision("make deploy") == "ask"
