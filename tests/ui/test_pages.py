import re
import sqlite3
from contextlib import closing
from dataclasses import replace

from dreamhooks._core.change import Change, Citation, Edit, revise
from dreamhooks._core.memory import Anchor
from dreamhooks._dreamer.lease import lease
from dreamhooks._freshness.disputes import dispute_state
from dreamhooks._store.ledger import start_run
from dreamhooks._store.schema import open_store
from tests.cli.test_review import NOTES, commit, rewriting
from tests.support.commands import briefing, state_path
from tests.support.dreaming import make_memory, store_memories, submit_as_task
from tests.support.transcripts import Session

EMPTY = {
    "memories": "Nothing is remembered yet",
    "review": "No proposals are waiting",
    "guards": "No rule is enforced yet",
    "audit": "There are no written rules",
    "sessions": "No session is known yet",
    "memories?everywhere=1": "Nothing holds in every repository yet",
    "brief": "The brief is empty",
    "dreams": "Nothing has run here yet",
    "": "There is nothing to count yet",
    "settings": "At 03:00",
}


def run_now(site, task=""):
    site.post("dreams", task=task)
    site.state.jobs[site.project.key]._thread.join(120)


def test_empty_pages_say_what_to_do_and_create_no_store(site):
    for path, words in EMPTY.items():
        assert words in site.text(path)
    assert not state_path("store.db").exists()


def test_following_every_link_changes_nothing_and_needs_no_inline_code(dh, repo, site):
    for _ in range(2):
        Session(repo).user("Add zod").bash("npm i zod").user("No, always use pnpm, not npm").write()
    dh("dream")

    def dump():
        with closing(sqlite3.connect(state_path("store.db"))) as db:
            return list(db.iterdump())

    before, seen, waiting = dump(), set(), {""}
    while waiting:
        seen.add(path := waiting.pop())
        page = site.request("GET", path, 200).text
        assert not re.search(r"<style|<script(?! src)| style=| on\w+=|https?://(?!127)", page), path
        waiting |= set(re.findall(rf'href="/{site.project.key}/([^"#&]*)', page)) - seen

    assert len(seen) > 10 and dump() == before


def test_filters_combine_with_each_other_and_with_search(dh, repo, site):
    (repo / "till.py").write_text("LIMIT = 5\n")
    fresh, stale, rule, gone = (
        memory.id
        for memory in store_memories(
            repo,
            make_memory("The till has a LIMIT.", anchors=(Anchor("till.py", "LIMIT"),), topic="python::till"),
            make_memory("The till prints.", anchors=(Anchor("printer.py"),)),
            make_memory("Never round prices.", "rule", trust="confirmed"),
            make_memory("The till is red.", status="forgotten"),
        )
    )
    expected = {
        "": {fresh, stale, rule},
        "kind=rule": {rule},
        "trust=observed": {fresh, stale},
        "topic=PYTHON": {fresh},
        "file=./printer.py": {stale},
        "freshness=stale": {stale},
        "freshness=unanchored": {rule},
        "q=till&freshness=fresh": {fresh},
        "q=till&status=forgotten": {gone},
        f"q={rule[:5]}": {rule},
        "q=%22%20OR%20(*%00&kind=nonsense&page=x": set(),
    }
    assert {query: set(site.ids(query)) for query in expected} == expected


def test_the_pages_of_the_list_hold_each_memory_once(repo, site):
    memories = store_memories(repo, *(make_memory(f"Shelf {number} is full.") for number in range(90)))

    listed = [each for page in (1, 2, 3) for each in site.ids(f"page={page}")]

    assert sorted(listed) == sorted(memory.id for memory in memories)
    assert site.ids("page=99") == site.ids("page=3")


def test_a_memory_shows_its_quote_in_context_and_its_deliveries(dh, repo, site):
    Session(repo).user("Add zod").agent("I ran npm i.").user("Stop. Always use pnpm here.").agent(
        "Redone."
    ).write()
    dh("dream")
    briefing()
    (memory,) = site.ids()

    page = site.request("GET", f"memories/{memory}", 200).text

    assert re.search(r"(?s)I ran npm i\..*Stop\. <mark>Always use pnpm here\.?</mark>.*Redone", page)
    assert "Brief: it is number 1 of 1" in site.text(f"memories/{memory}")
    assert "session current" in site.text(f"memories/{memory}")


def test_a_memorys_history_is_in_plain_words(dh, repo, site):
    memory = make_memory("Prices are cents.")
    submit_as_task(repo, Change("drafted", edits=(Edit(None, memory),)))

    assert "Found in a session" in site.text(f"memories/{memory.id}")
    assert "found in a session" in dh("show", memory.id).out


def test_pin_forget_restore_and_share_do_what_the_commands_do(dh, repo, site):
    memory = dh.remember("The till closes at six.")
    site.act(memory, "pin")
    assert dh.json("show", memory)["pinned"]
    site.act(memory, "forget")
    assert dh.texts() == []
    site.act(memory, "restore")
    assert "has no .agent/ folder" in site.act(memory, "share", 409)
    dh("init")
    site.act(memory, "share")

    (shared,) = site.ids()
    assert "The till closes at six." in (repo / dh.json("show", shared)["home"]).read_text()
    site.act(shared, "forget")
    assert site.ids() == []
    site.act(shared, "restore")
    assert site.ids() == [shared]


def test_text_that_is_refused_stays_on_the_page(dh, site):
    memory, long = dh.remember("The till closes at six."), "word " * 500 + "end"
    revision = site.revision(memory)

    assert long in site.act(memory, "edit", 400, text=long)
    assert long in site.post("memories", 409, text=long)
    dh("undo")
    assert "At seven." in site.post(
        f"memories/{memory}", 404, action="edit", revision=revision, text="At seven."
    )
    assert dh.texts() == []


def test_a_guard_is_shown_with_its_replay_and_can_be_approved_to_ask(dh, repo, site):
    for _ in range(2):
        Session(repo).user("Add zod").bash("npm i zod").user("No, always use pnpm, not npm").write()
    dh("dream")
    (proposal,) = (each for each in dh.json("review")["proposals"] if each["verb"] == "guarded")

    assert re.search(r"It would have stopped Bash: npm i zod.*you objected", site.text("review"))
    site.post(f"review/{proposal['number']}", decision="ask")
    assert dh.json("guard", "test", "npm ci")["decision"] == "ask"
    assert "is applied already" in site.post(f"review/{proposal['number']}", decision="reject")
    site.act(proposal["memories"][0], "pause")
    assert dh.json("guard", "test", "npm ci")["decision"] is None


def test_a_proposal_for_a_file_that_has_changed_is_refused(repo, site):
    notes = repo / "CLAUDE.md"
    notes.write_bytes(NOTES)
    commit(repo, rewriting(notes, b"3000", b"3001"))
    notes.write_bytes(b"Mine")

    answer = site.post("review/1", decision="apply")

    assert "was not applied" in answer and "It can no longer be applied" in answer
    assert notes.read_bytes() == b"Mine"


def test_the_brief_is_what_a_session_gets_and_the_rest_is_explained(dh, repo, site):
    dh("config", "set", "brief.max_bytes", 400)
    dh("config", "set", "mural.enabled", "true")
    things = (
        "apples ripen",
        "barrels leak",
        "candles drip",
        "drums rattle",
        "engines stall",
        "flutes squeak",
    )
    stale = make_memory("Printing is slow.", anchors=(Anchor("printer.py"),), trust="confirmed")
    store_memories(repo, stale, *(make_memory(f"Sometimes {thing} <here>.") for thing in things))

    page = site.text("brief")

    assert " ".join(briefing().split()) in page
    assert re.search(r"Withheld 1 .* Printing is slow\. Printer\.py is gone", page, re.IGNORECASE)
    assert "fill the brief's 400 bytes" in page
    assert site.request("GET", "brief/mural.png", 200).data.startswith(b"\x89PNG")


def test_a_report_shows_what_was_refuted(repo, site):
    invented = Citation("session 1", "words that nobody said", "other words")
    commit(repo, Change("learned", edits=(Edit(None, make_memory("Tabs are best.")),), citations=(invented,)))

    assert "1 refuted" in site.text("dreams")
    assert "so nothing was stored. Tabs are best." in site.text("dreams/1")
    site.text("dreams/2", 404)


def test_a_tripped_circuit_breaker_is_shown(repo, site, model):
    model.failure = {"text": "not an answer"}
    for number in range(4):
        Session(repo).user(f"Shelf {number} holds the maps").agent("Noted.").write()

    run_now(site, "extract")

    assert "Circuit breaker: 3 identical errors" in site.text("dreams")
    assert "circuit-breaker" in site.text("dreams/1?show=tasks")


def test_the_charts_have_their_figures_as_tables(dh, repo, site, model):
    Session(repo).user("Add zod").agent("Done.").user("No, that's wrong, I told you to use pnpm").write()
    run_now(site)

    page, tokens = site.text(""), dh.json("status")["spending"]["today"]["tokens"]

    assert "Week ofCorrections per 100 prompts 23 Feb50.0 (1 of 2 prompts), too few" in page
    assert tokens and f"{tokens:,} tokens" in page.partition("DayTokens")[2]
    dh("config", "set", "budget.daily_tokens", 10**9)
    (height,) = re.findall(
        rf'height="([\d.]+)%"><title>[^<]*: {tokens:,} t', site.request("GET", "", 200).text
    )
    assert float(height) >= 1


def test_the_settings_of_the_model_stand_together(site):
    models = site.text("settings").partition("Models")[2].partition("Schedules")[0]

    assert all(key in models for key in ("backend", "api_key_file", "api_url", "route"))


def test_a_setting_is_saved_for_one_project_or_all_and_never_from_a_stale_page(dh, site):
    size = {"key": "brief.max_bytes"}
    site.post("settings?scope=project", **size, seen="6144", value="2,000")
    assert "shop has its own: 2000" in site.post("settings", **size, seen="6144", value="3000")
    assert "It became 3000" in site.post("settings", 409, **size, seen="6144", value="4000")
    assert "a whole number" in site.post("settings", 409, **size, seen="3000", value="lots")
    assert dh.json("config", "get", "brief.max_bytes")["value"] == 2000

    site.post("settings?scope=project", **size, seen="2000", reset="1")
    assert dh.json("config", "get", "brief.max_bytes")["value"] == 3000


def test_a_damaged_store_gets_its_remedy(dh, site):
    dh.remember("The till closes at six.")
    state_path("store.db").write_bytes(b"not a database" * 100)

    assert "doctor --repair" in site.text("", 409)


def test_a_global_memory_is_listed_and_has_a_page(dh, site):
    rule = dh.json("remember", "--global", "Keep replies short.")["id"]
    assert all("Keep replies short." in site.text(path) for path in ("memories", f"memories/{rule}"))


def test_a_repeated_request_says_that_it_is_done_and_a_quick_task_shows_its_report(dh, site):
    memory = dh.remember("The till closes at six.")
    for form in ({"action": "edit", "text": "At seven."}, {"action": "forget"}):
        form["revision"] = site.revision(memory)
        site.post(f"memories/{memory}", **form)
        assert "already" in site.post(f"memories/{memory}", **form)

    run = site.finish("verify")
    assert f"Dreams / Run {run.id}" in site.text("dreams?started=1")


def test_a_selection_passes_over_what_the_action_does_not_suit_and_refuses_what_changed(dh, site):
    ids = [dh.remember(text) for text in ("The till closes at six.", "Prices are integer cents.")]
    dh("pin", ids[0])
    chosen = [f"{each} {site.revision(each)}" for each in ids]

    answer = site.post("selection", action="pin", chosen=chosen, back="https://other.example/")
    assert re.search(r"Pinned 1 memory\. In the brief it is number \d of 2\. 1 stayed the same", answer)
    assert "nothing was done" in site.post("selection", action="forget", chosen=chosen)
    assert len(dh.texts()) == 2


def test_the_terminal_lists_and_forgets_the_stale_ones_as_one_run(dh, repo):
    stale = [make_memory(f"Printer {number} jams.", anchors=(Anchor("printer.py"),)) for number in range(4)]
    store_memories(repo, *stale, make_memory("The till is red."))

    assert (len(dh.texts("--stale")), len(dh.texts("--stale", "--limit", 2))) == (4, 2)
    assert "either ids or --stale" in dh("forget", code=2).err
    assert "undo 2" in dh("forget", "--stale").out
    assert dh.texts() == ["The till is red."]
    assert "contradicts no memory" in dh("forget", "--stale").out
    dh("undo")
    assert len(dh.texts()) == 5


def test_still_true_also_turns_down_the_proposal_that_disputes_it(dh, repo, site):
    (repo / "till.py").write_text("LIMIT = 5\n")
    (memory,) = store_memories(repo, make_memory("The till has no limit.", anchors=(Anchor("till.py"),)))
    change = Change("archived", edits=(revise(memory, status="archived"),), needs_approval=True)
    commit(repo, replace(change, state=dispute_state(change.key, [("till.py", "LIMIT = 5")])))
    assert dh.texts("--stale") == [memory.text]

    site.act(memory.id, "confirm")
    assert (dh.texts("--stale"), dh.json("review")["proposals"]) == ([], [])
    assert site.ids("file=till.py") == [memory.id]
    dh("undo")
    assert dh.texts("--stale") == [memory.text]


def test_a_run_that_began_elsewhere_is_followed_and_asked_to_stop(site):
    assert "No run is under way" in site.post("dreams/stop")
    with lease(site.project, patience=0), open_store(site.project, write=True) as db:
        start_run(db, "schedule")
        assert "Running It was started elsewhere" in site.text("dreams")
        assert "Stopping" in site.post("dreams/stop")


def test_loose_hits_do_not_hide_among_the_exact_ones(dh, site):
    exact, loose = dh.remember("Read commits with go-git."), dh.remember("Never go around git hooks.")

    assert site.ids("q=go-git") == [exact]
    assert site.ids("q=hooks+bypassed") == [loose]


def test_the_notice_says_when_an_action_reaches_every_repository(dh, site):
    dh("remember", "--global", "Write short replies.")
    (memory,) = site.ids()

    assert "Scopeevery repository" in site.text(f"memories/{memory}")
    assert "For 1 global memory, this applies in every repository." in site.act(memory, "forget")


def test_the_audit_shows_a_rule_after_the_line_that_reverses_it(dh, repo, site):
    ban = "\n## Releases\n- Never run `npm publish`\n"
    Session(repo).user("Ship it").bash("npm publish").write()
    (repo / "CLAUDE.md").write_text("## Settings\n\n**Do NOT:**\n- Run `make migrate` by hand\n" + ban)

    assert "Do NOT: Run make migrate by hand" in site.text("audit")
    assert "Releases: Never run `npm publish`" in dh("audit").out


def test_a_report_keeps_the_spelling_of_a_path(dh, repo, site):
    for text, reason in (("Prices are cents.", "cmd/till.go"), ("Carts expire.", "it was said twice")):
        submit_as_task(repo, Change("learned", reason=reason, edits=(Edit(None, make_memory(text)),)))

    assert "cmd/till.go" in site.text("dreams/1")
    assert "It was said twice" in site.text("dreams/2")
