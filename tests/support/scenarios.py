"""For each task, a project in which it has work. A scenario returns the model's good answers, by their type."""

from pathlib import Path

from dreamhooks._core.clock import now
from dreamhooks._core.memory import Evidence
from dreamhooks._core.project import find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._recall.brief.idle_lessons import QUIET_SESSIONS, sunk_ids
from dreamhooks._search.semantic.vectors import model_name, saved_keys, vectors_path
from dreamhooks._setup.configuring import change_setting
from dreamhooks._store.deliveries import log_delivery
from dreamhooks._store.jobs import task_state
from dreamhooks._store.schema import open_store
from dreamhooks._tasks.task import Options
from tests.support.agents import event, log_events
from tests.support.checkout import commit, write
from tests.support.dreaming import ScriptedModel, make_memory, run_task, store_memories
from tests.support.notes import note
from tests.support.sandbox import make_repo
from tests.support.taught import lesson
from tests.support.tending import anchored
from tests.support.transcripts import Session

SAID, CENTS = "the till works in whole cents", "Store prices as integer cents."
QUESTION = "How does the upload retry work?"
NOTHING_NEW = {"lessons": [], "withdrawn": [], "friction": []}
FORCED = Options(force=True)
NEED_NO_MODEL = {
    "mine-rules",
    "mine-failures",
    "embed",
    "propose-guards",
    "weigh-lessons",
    "promote-lessons",
    "propose-sharing",
    "propose-global",
    "confine-memories",
}


def said(repo, words, day=1):
    session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(f"Go on with part {day}")
    session.agent("I used a float.").user(words).agent("Understood.").write()


def mine_rules(repo):
    said(repo, "Always use pnpm in this repo.")
    return {
        "Extraction": NOTHING_NEW,
        "Judgements": {"judgements": [{"lesson": "N1", "verdict": "distinct"}]},
    }


def mine_failures(repo):
    for day in (1, 2):
        session = Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user("Show the till")
        session.tool("Read", {"file_path": f"{repo}/lib/till.py"}, "File does not exist.", failed=True)
        session.tool("Read", {"file_path": f"{repo}/src/till.py"}, "cents = 1").write()
    return {
        "Extraction": NOTHING_NEW,
        "Judgements": {"judgements": [{"lesson": "N1", "verdict": "distinct"}]},
    }


def extract(repo):
    said(repo, SAID, 1)
    said(repo, SAID, 2)
    return {"Extraction": NOTHING_NEW | {"lessons": [lesson(SAID, CENTS)]}}


def retrospective(repo):
    said(repo, f"No, that's wrong, I told you already: {SAID}")
    return {"Retrospective": {"moments": [{"number": 1, "lessons": [lesson(SAID, CENTS)]}]}}


def embed(repo):
    from tests.support.tiny_model import write_tiny_model

    change_setting("search.model_dir", str(write_tiny_model(Path.home() / "model")), None)
    change_setting("search.semantic", "true", None)
    store_memories(repo, make_memory("The automobile is quick."))
    return {}


def reconcile(repo):
    again = make_memory("Keep prices as integer cents.", status="candidate")
    store_memories(repo, make_memory(CENTS), again)
    return {"Judgements": {"judgements": [{"lesson": "N1", "verdict": "same", "others": ["M1"]}]}}


def consolidate(repo):
    write(repo, {"CLAUDE.md": "## Gotchas\r\n- The dev server uses port 8080.\r\n"})
    said(repo, "the dev server moved to port 9090")
    edits = [{"entry": "N1", "old": "8080", "new": "9090"}]
    found = {"record": "R1", "quote": "moved to port 9090", "why": "It moved.", "edits": edits}
    return {"Consolidation": {"corrections": [found], "lessons": [], "merges": []}}


def propose_notes(repo):
    quotes = ("you forgot the release note again", "where is the changelog entry")
    lessons = []
    for day, quote in enumerate(quotes, 1):
        said(repo, quote, day)
        cited = [{"record": f"R{day}", "quote": quote}]
        lessons.append(
            {"quotes": cited, "pattern": "mistake", "text": f"Write note {day}.", "title": "Notes"}
        )
    model = ScriptedModel(Consolidation={"corrections": [], "lessons": lessons, "merges": []})
    run_task(repo, "consolidate", model, options=FORCED)
    return {"LessonMatches": {"same": [{"lessons": [1, 2]}], "known": []}}


def map_memories(repo):
    commit(repo, {"billing.py": "def retry_payment(delay):\n    return delay * 2\n"})
    store_memories(repo, make_memory("Failed payments are retried with a growing delay."))
    anchors = [{"path": "billing.py", "symbol": "retry_payment"}]
    return {"Mappings": {"mappings": [{"memory": "M1", "verdict": "backed", "anchors": anchors}]}}


def verify(repo):
    commit(repo, {"config.py": "MAX_RETRIES = 3\n"})
    anchored(repo, "MAX_RETRIES in config.py is 3.")
    commit(repo, {"config.py": "MAX_RETRIES = 5\n"})
    verdict = {"verdict": "correct", "text": "MAX_RETRIES in config.py is 5.", "quotes": ["MAX_RETRIES = 5"]}
    return {"Verdicts": {"verdicts": [{"memory": "M1", **verdict}]}}


def curate(repo):
    merged = "Run the tests with pnpm test, never npm."
    store_memories(repo, make_memory("Run the tests with pnpm test."), make_memory(merged))
    merge = {"memory": "M1", "action": "merge", "others": ["M2"], "text": merged}
    return {"Curation": {"decisions": [merge, {"memory": "M2", "action": "keep"}]}}


def classify_memories(repo):
    store_memories(repo, make_memory(CENTS))
    rating = {"memory": "M1", "importance": 8, "scope": "project", "shareable": True}
    return {"Classifications": {"classifications": [rating]}}


def propose_guards(repo):
    rule = "Never run `git push --force`."
    evidence = tuple(Evidence(f"session-{n}", 1, rule, now() + n, "user", f"line-{n}") for n in (1, 2))
    store_memories(repo, make_memory(rule, "rule", evidence=evidence))
    return {}


def compile_guards(repo):
    for day in range(1, 7):
        Session(repo, start=f"2026-03-{day:02}T09:00:00Z").user(f"Add part {day}").bash("make deploy").write()
    store_memories(repo, make_memory("Only CI runs `make deploy`.", "rule", trust="confirmed"))
    stories = {"catches": ["run make deploy"], "passes": ["run make"]}
    check = {"when": ["run make deploy"], "do": "deny", **stories}
    return {"Compilation": {"rules": [{"number": 1, "checks": [check]}]}}


def weigh_lessons(repo):
    (memory,) = store_memories(repo, make_memory("Staging sleeps at night."))
    for day in range(1, QUIET_SESSIONS + 1):
        Session(repo, start=f"2040-01-{day:02}T09:00:00Z").user(f"Add part {day}").agent("Done.").write()
        log_delivery(find_project(str(repo)), f"session-{day}", "brief", memory.id, 24, "")
    return {}


def evaluate_smart_notes(repo):
    commit(repo, {"pay.py": "import paypal\n"})
    note("Retest refunds", "we have moved to Stripe")
    question = {"checks": [], "question": "Payments use Stripe", "words": ["stripe"]}
    write(repo, {"pay.py": "import stripe\n"})
    proofs = [{"evidence": 2, "quote": "import stripe"}]
    return {
        "CompiledCondition": {"translation": question},
        "Judgement": {"reason": "pay.py imports Stripe.", "holds": True, "proofs": proofs},
    }


def review_user_memories(repo):
    change_setting("tasks.review-user-memories.schedule", "0 3 * * *", None)
    words = "could you sketch the approach before touching anything"
    for day in (1, 2, 3):
        said(repo, words, day)
    seen = NOTHING_NEW | {"observations": [{"quote": words, "text": "Asks for an outline up front"}]}
    run_task(repo, "extract", ScriptedModel(ExtractionWithObservations=seen))
    return {"Grouping": {"groups": [{"observations": [1, 2, 3], "text": "Wants a plan before any edit"}]}}


def promote_primers(repo):
    said(repo, QUESTION, 1)
    said(repo, "Remind me how uploads are retried", 9)
    return {"StandingQuestions": {"standing": [{"asked": [1, 2], "question": QUESTION}]}}


def refresh_primers(repo):
    commit(repo, {"upload.py": "def retry_upload(send):\n    for attempt in range(3):\n        send()\n"})
    run_task(repo, "promote-primers", ScriptedModel(**promote_primers(repo)))
    citations = [{"path": "upload.py", "quote": "for attempt in range(3):"}]
    return {"PrimerAnswer": {"read": [], "answer": "`upload.py` tries 3 times.", "citations": citations}}


def maintain_docs(repo):
    commit(repo, {"src/cart.py": "ITEMS = []\n"})
    cart = "- `src/cart.py` holds the cart."
    first = ScriptedModel(NewDocument={"read": [], "text": f"# Shop\n\n## Layers\n{cart}\n"})
    run_task(repo, "maintain-docs", first)
    commit(repo, {"src/tax.py": "RATE = 19\n"})
    return {
        "DocumentEdits": {
            "read": [],
            "edits": [{"old": cart, "new": f"{cart}\n- `src/tax.py` has the rate."}],
        }
    }


def compress_cues(repo):
    change_setting("mural.enabled", "true", None)
    text = "The worker has to be restarted by whoever is on call after the nightly import has finished."
    store_memories(repo, make_memory(text))
    return {"Cues": {"cues": [{"number": 1, "cue": "Restart worker after import"}]}}


def promote_lessons(repo):
    log_events(repo, *(event(number) for number in (1, 2, 3)))
    return {}


def propose_sharing(repo):
    log_events(repo)
    store_memories(repo, make_memory(CENTS, trust="confirmed", shareable=True))
    return {}


def propose_global(repo):
    for folder in (blog := make_repo(Path.home() / "blog"), repo):
        store_memories(folder, make_memory("Never end a reply with a summary.", "preference"))
    run_task(blog, "extract")
    return {}


def confine_memories(repo):
    commit(repo, {"packages/api/package.json": "{}", "packages/web/package.json": "{}"})
    store_memories(repo, make_memory("In packages/api, always validate with zod.", "rule"))
    return {}


verify_broad = verify


def derived(repo):
    """What some tasks work out from the memories. It is no change to them, so `undo` leaves it."""
    project = find_project(str(repo))
    with open_store(project) as db:
        return {"cues": task_state(db, "compress-cues"), "sunk": sunk_ids(db), "vectors": _vectors(project)}


def _vectors(project):
    return saved_keys(vectors_path(project), model_name(load_settings(project)))


def habits(repo):
    said(repo, "and regenerate the client too", 1)
    said(repo, "did you regenerate the client?", 2)
    quotes = [{"prompt": number, "quote": "regenerate the client"} for number in (2, 4)]
    habit = {"said": quotes, "text": "Regenerate the client.", "kind": "rule"}
    return {"Habits": {"again": [], "habits": [habit], "overturned": []}}


def reversals(repo):
    store_memories(repo, make_memory("The dev server listens on port 8080.", at=1.0))
    said(repo, "the dev server listens on port 9090 now")
    found = {"memory": "M1", "quote": "port 9090 now", "text": "The dev server listens on port 9090."}
    return {"Reversals": {"reversals": [found]}}


def write_cues(repo):
    store_memories(repo, make_memory(CENTS))
    return {
        "Timings": {"timings": [{"memory": "M1", "moment": "code", "cues": ["the total is a penny off"]}]}
    }
