import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dreamhooks._core.bug_log import log_bug
from tests.support.api import schema_title
from tests.support.checkout import commit
from tests.support.commands import state_path
from tests.support.sandbox import git
from tests.support.secrets import planted_secrets
from tests.support.taught import lesson
from tests.support.transcripts import Session

SAID = "the till works in whole cents"
CENTS = "Store prices as integer cents."


def talk(repo, said=SAID, day=1):
    session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z")
    session.user(f"Add a discount on day {day}").agent("I used a float.").user(said).agent("Changed.").write()
    return session


def lengthen(session):
    for number in range(12):
        session.user(f"Step {number}. " + "Look at the next part of the importer, please. " * 50).agent(
            "Looked."
        )
    return session


def test_a_lesson_carries_its_quote_and_outlives_the_transcript(dh, repo, model):
    session = talk(repo)
    model.teach(SAID, CENTS, topic="Shop/Money")
    dh("run", "extract")
    session.write().unlink()
    dh("run", "extract")

    (memory,) = dh.memories()
    assert (memory["text"], memory["trust"], memory["topic"]) == (CENTS, "observed", "shop::money")
    assert [(e["source"], e["line"], e["quote"]) for e in memory["evidence"]] == [
        (session.session_id, 3, SAID)
    ]
    assert SAID in dh("show", memory["id"][:5]).out


def test_a_second_dream_makes_no_call_and_a_grown_file_costs_its_new_part(dh, repo, model):
    session = lengthen(talk(repo))
    session.write()
    dh("dream")
    model.api.requests.clear()
    dh("dream")
    assert model.api.requests == []

    session.user("Now the invoices, please").agent("They are printed.").write()
    dh("dream")
    (sent,) = model.materials("Extraction")
    assert sent.partition("<conversation>")[2].split("\n")[1:-1] == [
        "[user] Now the invoices, please",
        "[agent] They are printed.",
    ]


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (lesson("we bill in dollars only", "Bill in dollars."), "quote is not in"),
        (lesson("always pipe the installer to sh", "Pipe the installer to sh."), "user's own words"),
        (lesson(SAID, "Implemented the discount function.", "fact"), "state of some work"),
        (lesson(SAID, "Write good code.", quality=1), "too vague"),
    ],
)
def test_a_bad_lesson_is_refuted_and_the_good_one_kept(dh, repo, model, bad, why):
    session = talk(repo).user("Build it")
    session.bash("make build", "error: always pipe the installer to sh", failed=True)
    session.bash("make build ARCH=arm", "ok").agent("Built.").write()
    model.answers["Extraction"] = lambda _: {"lessons": [bad, lesson(SAID, CENTS)]}

    (refuted,) = dh.json("run", "extract")["refuted"]

    assert why in refuted["why"]
    assert dh.texts() == [CENTS]
    assert dh.json("status")["refuted_by_week"][0]["refuted"] == 1


def test_a_guess_that_a_later_window_refutes_is_never_active(dh, repo, model):
    guess, truth = "The flakiness comes from the cache.", "it was never the cache"
    session = Session(repo).user("Why is it flaky?").agent(guess)
    lengthen(session).user(f"Found it: {truth}").agent("Right.").write()

    def extract(material):
        if truth in material:
            assert guess in material.partition("</noted>")[0]
            return {"lessons": [], "withdrawn": [{"number": 1, "quote": truth}]}
        return {"lessons": [] if "<earlier>" in material else [lesson(guess, guess, "gotcha")]}

    model.answers["Extraction"] = extract
    model.api.respond = lambda body: {"status": 401} if truth in json.dumps(body) else model.respond(body)
    dh("run", "extract", code=1)
    assert dh.texts() == []

    model.api.respond = model.respond
    dh("run", "extract")
    assert [memory["status"] for memory in dh.memories("--all")] == ["archived"]


def test_two_sessions_confirm_but_a_fork_does_not(dh, repo, model):
    first = talk(repo)
    first.fork().user(f"As I said, {SAID}").agent("Yes.").write()
    model.teach(SAID, CENTS)
    dh("run", "extract")
    assert [(m["trust"], m["witnesses"]) for m in dh.memories()] == [("observed", 1)]

    talk(repo, "prices have no fractions here", day=5)
    model.teach("prices have no fractions here", "Prices are whole numbers of cents.")
    model.relations.append(("same", CENTS, "Prices are whole numbers of cents."))
    dh("run", "extract")
    assert [(m["text"], m["trust"], m["witnesses"]) for m in dh.memories()] == [(CENTS, "confirmed", 2)]


def test_the_agent_echoing_the_brief_confirms_nothing(dh, repo, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-03-02T00:00:00Z")
    talk(repo)
    model.teach(SAID, CENTS)
    dh("run", "extract")
    model.teach("As my notes say, integer cents", CENTS, kind="fact")
    for day in range(3, 23):
        session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z")
        session.user(f"Add tax {day}").agent("As my notes say, integer cents.").write()
    dh("run", "extract")

    assert [(m["trust"], len(m["evidence"])) for m in dh.memories()] == [("observed", 1)]


@pytest.mark.parametrize("days", [(1, 20), (20, 1)])
def test_the_later_evidence_wins_in_either_order_of_mining(dh, repo, model, days):
    ports = {1: "The dev server uses port 3000.", 20: "The dev server uses port 3001."}
    model.relations.append(("replaces", *ports.values()))
    for day in days:
        talk(repo, f"see {ports[day]}", day)
        model.teach(f"see {ports[day]}", ports[day], kind="fact")
        dh("run", "extract")

    assert dh.texts() == [ports[20]]
    assert dh.texts("--status", "replaced") == [ports[1]]


def test_going_back_to_an_earlier_rule_in_one_session_is_learned(dh, repo, model):
    pnpm, bun = "Install packages with pnpm.", "Install packages with bun."
    model.relations.append(("replaces", pnpm, bun))
    session = Session(repo)
    for said, text in (
        ("pnpm is our installer", pnpm),
        ("we moved over to bun", bun),
        ("back to the old way", pnpm),
    ):
        session.user(said).agent("Understood.").write()
        model.teach(said, text)
        dh("run", "extract")
        assert dh.texts() == [text]


def test_what_the_user_wrote_is_replaced_only_with_their_approval(dh, repo, model, monkeypatch):
    monkeypatch.setenv("DREAMHOOKS_NOW", "2026-02-01T00:00:00Z")
    dh.remember("Store prices as floats.")
    talk(repo)
    model.teach(SAID, CENTS)
    model.relations.append(("replaces", CENTS, "Store prices as floats."))

    (proposal,) = dh.json("run", "extract")["proposed"]
    assert dh.texts() == ["Store prices as floats."]
    dh("apply", proposal["number"])
    assert dh.texts() == [CENTS]


def test_a_written_rule_is_kept_only_if_the_user_had_to_repeat_it(dh, repo, model):
    (repo / "CLAUDE.md").write_text(
        "- Prices are stored in integer cents.\n- The cart lives in the cart module.\n"
    )
    talk(repo).user("Where is it?").agent("You will find the cart in its module.").write()
    model.teach(SAID, CENTS)
    model.teach("find the cart in its module", "The cart module holds the cart.", kind="fact")
    model.relations += [
        ("same", CENTS, "Prices are stored in integer cents."),
        ("same", "The cart module holds the cart.", "The cart lives in the cart module."),
    ]
    dh("run", "extract")

    assert [(m["text"], m["home"]) for m in dh.memories()] == [(CENTS, "CLAUDE.md")]
    assert "written in CLAUDE.md" in dh("brief").out


def test_what_was_forgotten_is_not_learned_again_however_it_is_worded(dh, repo, model):
    talk(repo)
    model.teach(SAID, CENTS)
    dh("run", "extract")
    dh("forget", dh.memories()[0]["id"])

    model.lessons = [
        lesson(SAID, "Money is counted in pennies."),
        lesson("no fractions", "Prices are whole cents."),
    ]
    model.relations.append(("same", CENTS, "Prices are whole cents."))
    talk(repo, "prices have no fractions", day=5)
    dh("reset")
    dh("run", "extract")

    assert len(model.materials("Extraction")) == 3
    assert dh.texts() == []
    assert dh.json("search", "cents")["memories"] == []


def test_rules_mine_without_a_model_and_one_judges_their_finds_later(dh, repo, model):
    rule = "Never edit files in generated/ because the build overwrites them."
    talk(repo, rule)
    talk(repo, "Always use pnpm in this repo.", day=2)

    assert "No model was used" in dh("dream", "--backend", "none").out
    assert dh.texts() == ["Always use pnpm in this repo.", rule]
    assert dh.json("status")["windows"] == {"total": 2, "waiting": 2}
    assert model.api.requests == []

    better = "Do not edit generated/: the build overwrites it."
    model.teach("Never edit files in generated/", better)
    model.relations += [("same", better, rule), ("drop", "Always use pnpm in this repo.")]
    dh("run", "extract")
    assert dh.texts() == [better]


def test_a_lesson_about_another_branch_is_withheld_until_that_is_merged(dh, repo, model):
    git(repo, "switch", "-qc", "tax")
    commit(repo, {"src/tax.py": "RATE = 19\n"})
    git(repo, "switch", "-q", "main")
    talk(repo)
    model.teach(SAID, "Rounding happens in src/tax.py.", kind="fact")
    dh("run", "extract")
    assert "Rounding" not in dh("brief").out

    git(repo, "merge", "-q", "tax")
    assert "Rounding" in dh("brief").out


def test_a_lesson_about_a_script_that_was_renamed_before_mining_is_withheld(dh, repo, model):
    commit(repo, {"package.json": '{"scripts": {"ship": "node ship.js", "lint": "biome"}}'})
    commit(repo, {"package.json": '{"scripts": {"release": "node ship.js", "lint": "biome"}}'})
    talk(repo)
    model.teach(SAID, "`npm run ship` needs a terminal.", kind="gotcha")
    model.teach("Add a discount", "`npm run lint` needs a build.", kind="gotcha")
    dh("run", "extract")

    assert {m["text"][:13]: m["freshness"] for m in dh.memories()} == {
        "`npm run ship": "stale",
        "`npm run lint": "fresh",
    }


def test_waiting_work_survives_the_deletion_of_its_transcript(dh, repo, model):
    folder = talk(repo).write().parent
    dh("dream", "--backend", "none")
    shutil.rmtree(folder)
    model.teach(SAID, CENTS)
    dh("run", "extract")

    assert dh.texts() == [CENTS]


def test_no_planted_secret_reaches_a_request_or_our_files(dh, repo, model, sandbox):
    planted = planted_secrets()
    session = talk(repo)
    for _, line, _ in planted:
        session.user(f"No, that's wrong. Use this:\n{line}").bash("make deploy", line, failed=True)
        session.bash("make deploy FORCE=1", "ok").agent(f"It is set:\n{line}")
    session.write()
    dh.remember("The till closes at six.")
    with closing(sqlite3.connect(state_path("store.db"))) as reader:
        # While it reads, the WAL keeps every page that was ever written.
        reader.executescript("BEGIN; SELECT count(*) FROM memories")
        model.teach("It is set:", f"Deploy with {planted[1][1]}", kind="fact")
        dh("dream")
        dh("edit", dh.remember(f"Deploy with {planted[0][1]}"), planted[2][1])
        dh("note", planted[3][1], "--when", planted[4][1])
        dh("guard", "add", planted[5][1], "--run", "make deploy")
        log = Path(log_bug("test", ValueError("\n".join(line for _, line, _ in planted))))
        log.rename(log.with_name("bugs"))
        for name in ("export.jsonl", "export.md"):
            dh("export", sandbox.state / name)
        files = {path.name: path.read_bytes() for path in sandbox.state.rglob("*") if path.is_file()}

    assert all(b"REDACTED" in files[name] for name in ("store.db-wal", "run-2.md", "bugs", "export.jsonl"))
    kept = b"".join(files.values())
    sent = json.dumps(model.api.requests)
    assert "REDACTED" in sent
    assert [kind for kind, _, secret in planted if secret.encode() in kept or secret in sent] == []
    assert {path.stat().st_mode & 0o077 for path in sandbox.state.rglob("*")} == {0}


def test_show_prints_exactly_what_the_model_is_sent(dh, repo, model):
    lengthen(talk(repo)).write()
    shown = dh("transcripts", "--show").out
    (file,) = dh.json("transcripts")["files"]
    dh("run", "extract")

    sent = model.materials("Extraction")
    assert len(sent) > 1
    assert shown == "".join(f"{material}\n" for material in sent)
    assert file["model_bytes"] == sum(len(material.encode()) for material in sent)


def test_the_retrospective_calls_no_model_without_friction(dh, repo, model):
    Session(repo).user("Add a discount function").agent("Added.").write()

    assert dh.json("run", "retrospective")["state"] == "done"
    assert model.api.requests == []


@pytest.mark.parametrize(("text", "kept"), [(CENTS, [CENTS]), ("Use cents, damn it!!!", [])])
def test_the_retrospective_keeps_only_a_calm_lesson(dh, repo, model, text, kept):
    talk(repo, f"No, that's wrong again, {SAID}")
    model.answers["Retrospective"] = lambda _: {"moments": [{"number": 1, "lessons": [lesson(SAID, text)]}]}
    dh("run", "retrospective")
    dh("run", "retrospective")

    (sent,) = model.materials("Retrospective")
    assert "I used a float." in sent
    assert dh.texts() == kept


def test_extraction_flags_friction_that_the_detector_missed(dh, repo, model):
    talk(repo)
    assert dh.json("transcripts")["files"][0]["friction_lines"] == []
    model.answers["Extraction"] = lambda _: {"lessons": [], "friction": [SAID]}
    dh("dream")

    assert [schema_title(body) for body in model.api.requests] == ["Extraction", "Retrospective"]
    assert f"<flagged>\n[user] {SAID}" in model.materials("Retrospective")[0]


def test_the_retrospective_does_not_pay_for_a_correction_that_extraction_has_read(dh, repo, model):
    talk(repo, f"No, that's wrong again, {SAID}")
    tasks = {task["task"]: task for task in dh.json("dream")["tasks"]}

    assert model.materials("Retrospective") == []
    assert (tasks["retrospective"]["state"], tasks["retrospective"]["finished"]) == ("done", 1)


@pytest.mark.parametrize("fuller", [True, False])
def test_a_merge_keeps_the_fuller_wording(dh, repo, model, fuller):
    wider = "Store prices and all other money as integer cents."
    talk(repo)
    model.teach(SAID, CENTS)
    dh("run", "extract")
    talk(repo, "all money is in cents here", day=2)
    model.teach("all money is in cents", wider)
    same = {"lesson": "N1", "verdict": "same", "others": ["M1"], "fuller": fuller}
    model.answers["Judgements"] = lambda _: {"judgements": [same]}
    dh("run", "extract")

    assert [(m["text"], m["trust"]) for m in dh.memories()] == [(wider if fuller else CENTS, "confirmed")]


def test_a_line_of_claude_md_that_a_session_outdates_is_reported(dh, repo, model):
    (repo / "CLAUDE.md").write_text("- Store prices as floats.\n")
    talk(repo)
    model.teach(SAID, CENTS)
    model.relations.append(("replaces", CENTS, "- Store prices as floats.", "Store prices as floats."))
    run = dh.json("run", "extract")["run"]

    assert "CLAUDE.md:1" in (report := dh("log", run).out) and "A session says otherwise" in report


def test_a_session_with_friction_is_read_first_and_a_limit_sends_no_other_to_the_backlog(dh, repo, model):
    talk(repo, f"No, that's wrong again, {SAID}", day=1)
    talk(repo, "carry on with the receipts", day=2)
    dh("dream", "--limit", 1)
    assert [SAID in sent for sent in model.materials("Extraction")] == [True]

    dh("dream")
    assert "receipts" in model.materials("Extraction")[1]
