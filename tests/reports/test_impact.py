import pytest

from dreamhooks._core.project import find_project
from dreamhooks._store.deliveries import log_deliveries, log_delivery
from tests.support.dreaming import make_memory, store_memories
from tests.support.transcripts import Session

CORRECTION = "No, always use pnpm, not npm"


def talk(repo, day, prompts=1, corrections=0, words="No, that is wrong"):
    session = Session(repo, start=f"2026-03-{day:02}T12:00:00Z")
    for number in range(prompts):
        session.user(words if number >= prompts - corrections else f"Add page {number}").agent("Done.")
    session.write()
    return session.session_id


@pytest.fixture
def on(monkeypatch):
    return lambda day: monkeypatch.setenv("DREAMHOOKS_NOW", f"2026-03-{day:02}T08:00:00Z")


def test_with_no_history_it_says_so_and_creates_nothing(dh, sandbox):
    assert "nothing to count" in dh("impact").out
    assert dh.json("impact")["trend"]["verdict"] == "too few"
    assert not sandbox.state.exists()


@pytest.mark.parametrize(
    ("prompts", "before", "after", "verdict"),
    [(20, 10, 0, "too few"), (100, 12, 8, "no clear change"), (100, 30, 5, "fewer"), (100, 5, 30, "more")],
)
def test_a_change_is_claimed_only_when_the_counts_bear_it(dh, repo, on, prompts, before, after, verdict):
    talk(repo, 3, prompts, before)
    on(10)
    log_delivery(find_project(str(repo)), talk(repo, 10, prompts, after), "brief", "x", 40, "")
    on(11)
    dh("dream", "--backend", "none")

    impact = dh.json("impact")

    assert [(week["week"], week["per_hundred"], week["too_few"]) for week in impact["weeks"]] == [
        ("2026-03-02", 100 * before / prompts, prompts < 100),
        ("2026-03-09", 100 * after / prompts, prompts < 100),
    ]
    assert impact["trend"]["verdict"] == verdict
    assert ("too few to mean much" in dh("impact").out) == (prompts < 100)


def test_recurrences_guards_and_context_are_counted(dh, repo, on):
    project = find_project(str(repo))
    for day in (2, 3):
        talk(repo, day, 2, 1, CORRECTION)
    on(4)
    dh("dream", "--backend", "none")
    (rule,) = (memory["id"] for memory in dh.memories())
    dh("apply", 1)
    on(5)
    told = talk(repo, 5, 2, 1, CORRECTION)
    log_delivery(project, told, "brief", rule, 40, "")
    log_delivery(project, told, "guard", rule, 200, "deny Bash")
    told_too_late = talk(repo, 6, 2, 1, CORRECTION)
    on(7)
    log_delivery(project, told_too_late, "brief", rule, 40, "")
    dh("dream", "--backend", "none")

    impact = dh.json("impact")

    assert any("only offers" in caveat for caveat in impact["caveats"])
    (lesson,) = impact["lessons"]
    counts = ("before", "after", "despite_delivery", "sessions_before", "sessions_after", "too_few")
    assert [lesson[name] for name in counts] == [2, 2, 1, 2, 2, True]
    assert [(guard["id"], guard["fired"]) for guard in impact["guards"]] == [(rule, 1)]
    assert (impact["context"]["characters"], impact["context"]["characters_per_session"]) == (280, 140)
    assert "2 by brief, 1 by guard" in dh("show", rule).out


def test_money_comes_from_the_receipts(dh, repo, model):
    talk(repo, 2, 2, 1)
    spent = dh.json("dream", "--backend", "api")["spent"]

    assert spent["dollars"] > 0
    assert dh.json("impact")["money"] == spent


def test_what_never_matters_sinks_at_a_dream_and_rises_when_it_does(dh, repo, on):
    on(2)
    idle, *_ = store_memories(
        repo,
        make_memory("The fax gateway listens on port 4559.", quality=1.0),
        make_memory("Never deploy on Fridays.", "rule", quality=0.9),
        make_memory("Invoices use Helvetica.", trust="approved", quality=0.8),
        make_memory("Logos live in Figma.", pinned=True),
        make_memory("Add each page to the sitemap.", "gotcha", quality=0.7),
    )
    order = dh.json("brief")["memories"]

    def briefed_session():
        items = [(memory, 40, "") for memory in order]
        log_deliveries(find_project(str(repo)), talk(repo, 2), "brief", items)

    for _ in range(19):
        briefed_session()
    on(3)
    dh("dream", "--backend", "none")
    briefed_session()
    assert dh.json("brief")["memories"] == order != [*(each for each in order if each != idle.id), idle.id]

    dh("dream", "--backend", "none")
    assert dh.json("impact")["sunk"] == [idle.id]
    assert dh.json("brief")["memories"] == [*(each for each in order if each != idle.id), idle.id]
    assert "it has sunk" in dh("show", idle.id).out

    talk(repo, 3, 1, 1, "Is the fax gateway on a different port in staging?")
    on(4)
    dh("dream", "--backend", "none")
    assert dh.json("brief")["memories"] == order


def test_show_says_why_a_memory_is_not_in_the_brief(dh, repo):
    (repo / "cart.py").write_text("def total(): ...\n")
    stale = dh.remember("The total is computed in cart.py")
    (repo / "cart.py").unlink()
    forgotten = dh.remember("Staging runs on Fly")
    dh("forget", forgotten)
    shown = dh.remember("Always write tests")
    crowded, copy = store_memories(
        repo, make_memory("Invoices " + "are long " * 60), make_memory("Write tests, always", "rule")
    )
    dh("config", "set", "brief.max_bytes", 400)
    dh("config", "set", "recall.prompts", "false")

    def prospects(memory):
        channels = dh.json("show", memory)["delivery"]["channels"]
        return {each["channel"]: (each["delivered"], each["why"]) for each in channels}

    assert prospects(shown)["brief"] == (True, "it is number 1 of 1")
    assert prospects(shown)["prompt"] == (False, "recall.prompts is off")
    assert prospects(stale)["brief"] == (False, "it is withheld because cart.py is gone")
    assert "it was forgotten" in prospects(forgotten)["brief"][1]
    assert "fill the brief's 400 bytes" in prospects(crowded.id)["brief"][1]
    assert prospects(crowded.id)["brief"][1].endswith("moves it up")  # a pin promises no place
    assert "says the same" in prospects(copy.id)["brief"][1]
