"""Where a dream decides that a lesson holds: in every repository, or in one package."""

import pytest

from dreamhooks._core.clock import now, rfc3339
from tests.support.checkout import commit, write
from tests.support.commands import briefing, hook
from tests.support.dreaming import make_memory, store_memories
from tests.support.recalling import learn
from tests.support.sandbox import make_repo
from tests.support.transcripts import Session

PLAIN = "Never use emojis in commit messages."


@pytest.fixture
def say_in(dh, tmp_path, monkeypatch):
    def say(name, words=PLAIN):
        folder = tmp_path / name
        monkeypatch.chdir(folder if folder.exists() else make_repo(folder))
        learn(dh, Session(folder).user(words).agent("Understood."))
        return dh.json("review")["proposals"]

    return say


def test_a_preference_of_two_repositories_is_proposed_once_and_then_holds_in_a_new_one(
    dh, say_in, tmp_path, monkeypatch
):
    assert say_in("shop") == []
    (proposal,) = say_in("blog", "From now on, never use emojis in your commit messages!")
    assert "memory for every repository" in dh("review").out and "shop too" in dh("review").out
    assert say_in("shop") == say_in("wiki") == []
    monkeypatch.chdir(tmp_path / "blog")
    dh("apply", proposal["number"])
    assert briefing().count("use emojis in") == 1
    monkeypatch.chdir(make_repo(tmp_path / "new"))
    assert "use emojis in" in briefing()
    assert [item["quote"] for item in dh.memories()[0]["evidence"]] == [""]


@pytest.mark.parametrize("is_accepted", [True, False])
def test_erasing_the_session_takes_the_global_wording_along(dh, say_in, sandbox, is_accepted):
    say_in("shop")
    (proposal,) = say_in("blog", "Never use emojis in Marzipan commit messages.")
    session = dh.memories()[0]["evidence"][0]["source"]
    if is_accepted:
        dh("apply", proposal["number"])
    dh("forget", session)
    assert [
        path for path in sandbox.state.rglob("*") if path.is_file() and b"Marzipan" in path.read_bytes()
    ] == []


def test_other_preferences_and_a_rejected_one_are_not_proposed(dh, say_in):
    say_in("shop", "Always use pnpm instead of npm.")
    assert (
        say_in("blog", "Always use npm instead of pnpm.")
        == say_in("docs", "Always use yarn instead of npm.")
        == []
    )
    dh("reject", say_in("wiki", "Always use pnpm instead of npm.")[0]["number"])
    assert say_in("wiki") == say_in("cart", "Always use pnpm instead of npm.") == []


@pytest.mark.parametrize("closed", ["off", "local", "login"])
def test_nothing_crosses_from_a_repository_that_is_off_or_has_another_route(
    dh, say_in, repo, monkeypatch, closed
):
    say_in("shop")
    if closed == "login":
        with monkeypatch.context() as patch:
            patch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
            hook("SessionStart")
    else:
        dh(*["off"] if closed == "off" else ["config", "set", "backend", "local", "--project"])
    assert say_in("blog") == [] != say_in("wiki")


def test_a_recurring_preference_is_never_proposed_for_the_team(dh, say_in, repo):
    say_in("blog")
    cents = "Always store prices as integer cents."
    store_memories(
        repo, *(make_memory(text, "rule", trust="confirmed", shareable=True) for text in (PLAIN, cents))
    )
    write(repo, {".agent/episodic/AGENT_LEARNINGS.jsonl": ""})
    proposals = {(each["task"], each["text"]) for each in say_in("shop", "Hello")}
    assert proposals == {("propose-global", PLAIN), ("propose-sharing", cents)}


@pytest.fixture
def monorepo(repo):
    commit(
        repo,
        {f"packages/{each}/package.json": "{}" for each in ("api", "web")}
        | {"packages/api/port.ts": "PORT = 1", "docs/a.md": ""},
    )
    return repo


def test_only_a_rule_that_the_user_gave_for_one_package_is_confined(dh, monorepo):
    confined = "In packages/api, always validate with zod."
    general = (
        "Always run the linter before a commit.",
        "Always put new endpoints in packages/api.",
        "Outside packages/api, never import the database client.",
        "In packages/api, always mirror the types of packages/web.",
        "In docs, never use the passive voice.",
    )
    learn(
        dh,
        *(
            Session(monorepo / "packages/api").user(each).agent("Understood.")
            for each in (confined, *general)
        ),
    )
    assert len(dh.memories()) >= 5
    assert {m["text"]: m["paths"] for m in dh.memories() if m["paths"]} == {confined: ["packages/api/**"]}


def test_a_finding_is_confined_until_a_session_elsewhere_finds_it_too(dh, model, monorepo):
    said = "the proxy reads PORT from packages/api/port.ts"
    model.teach(said, "The proxy reads `PORT` from packages/api/port.ts.", kind="fact")
    for folder, paths in (("packages/api", ["packages/api/**"]), ("packages/web", [])):
        Session(monorepo / folder).user(f"In case you wonder in {folder}: {said}").agent(
            "Understood."
        ).write()
        dh("dream")
        assert [each["paths"] for each in dh.memories()] == [paths]


@pytest.mark.parametrize("said", ["Always validate with zod.", "Never skip the validation with zod."])
def test_a_rule_that_the_user_confined_and_then_says_elsewhere_is_proposed_for_the_whole_repository(
    dh, model, monorepo, said
):
    rule = "Always validate with zod."
    dh("remember", "--path", "packages/api", rule)
    model.teach(said, said)
    model.relations.append(("same", said, rule))
    for folder, count in (("packages/api", 0), ("packages/web", 1)):
        Session(monorepo / folder, start=rfc3339(now() + 60)).user(said).agent(f"Fine, {folder}.").write()
        dh("dream")
        proposed = [each for each in dh.json("review")["proposals"] if each["task"] == "confine-memories"]
        assert len(proposed) == count and [m["paths"] for m in dh.memories()] == [["packages/api/**"]]
    dh("apply", proposed[0]["number"])
    assert [each["paths"] for each in dh.memories()] == [[]]
