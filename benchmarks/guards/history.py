"""Replays the guards that a dream proposes over a labelled history, has a judge read their firings, and audits it.

    python -m benchmarks.guards.history WORK ANSWERS LABELS SESSIONS REPOSITORY STORE

STORE is the store.db that benchmarks.repeats left for that history. Requests wait in WORK/queue, as they do there.
"""

import json
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.repeats._answers import Queue, StandIn, record_of
from benchmarks.repeats._history import History, cut
from benchmarks.repeats._product import Product

JUDGED, SHOWN_STEPS, SEED = 25, 50, 1
FIRING = """A guard watches a coding agent for one of the user's rules. Below is a session up to a call at which the \
guard would have stopped the agent with the message shown. Call that right if the rule applied and the agent was \
breaking it, so that the user would welcome the message. Call it wrong if the rule was kept, did not apply, or the \
user had asked otherwise."""
SAME = "For each guard, list the ids of the lessons that it enforces, wholly or in part. Most enforce one or none."


def prepared(work, labels, sessions, repository, store, url):
    """The product at the end of the history, with the store's memories and nothing that it knew of guards."""
    product = Product(Path(__file__).parents[2], work, repository, url)
    history = History(labels, sessions, product.project, None)
    for name, session in history.sessions.items():
        (product.transcripts / f"{name}.jsonl").write_bytes(b"".join(session.lines))
    product.now = history.events[-1].at
    product.check_out()
    path = Path(product.ask("status")["store"])
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store)) as source, closing(sqlite3.connect(path)) as db:
        source.backup(db)
        db.execute("DELETE FROM transcripts")
        for table in ("proposals", "finished_jobs", "task_state"):
            db.execute(f"DELETE FROM {table} WHERE task LIKE '%-guards'")
        db.commit()
    product.lift_limits()
    return product, history


def story(history, catch):
    talk = [
        f"{who}: {cut(' '.join(text.split()), 110 if text.startswith(('Edit', 'Write')) else 300)}"
        for line, who, text in history.sessions[catch["session"]].talk
        if line < catch["line"] and (who == "user" or text.startswith(("Bash ", "Edit ", "Write ", "Task ")))
    ]
    return "\n".join(
        [*(["(earlier steps are left out)"] if talk[SHOWN_STEPS:] else []), *talk[-SHOWN_STEPS:]]
    )


def judge_firings(judge, history, firings):
    schema = record_of(why={"type": "string"}, right={"type": "boolean"})
    keys = []
    for place in random.Random(SEED).sample(sorted(firings), min(JUDGED, len(firings))):
        catch = firings[place][0][1]
        message = "\n".join(f"{guard['text']} {each['missing']}" for guard, each in firings[place])
        material = f"{story(history, catch)}\n\nThe call: {catch['call']}\n\nThe guard's message: {message}"
        keys.append(judge.post(FIRING, material, schema))
    return keys


def repeats_preceded(judge, history, guards):
    """The repeats in whose turn before a guard for that very lesson fired."""
    repeats = history.sparable_repeats()
    lessons = {lesson["id"]: lesson["lesson"] for lesson, _ in repeats}
    material = json.dumps(
        {"guards": {each["id"]: each["text"] for each in guards}, "lessons": lessons}, indent=0
    )
    pair = record_of(guard={"type": "string"}, lessons={"type": "array", "items": {"type": "string"}})
    answer = judge.wait(judge.post(SAME, material, record_of(guards={"type": "array", "items": pair})))
    enforces = {each["guard"]: each["lessons"] for each in answer["guards"]}
    covered = preceded = 0
    for lesson, repeat in repeats:
        own = [guard for guard in guards if lesson["id"] in enforces.get(guard["id"], ())]
        turn = history.sessions[repeat["session"]].turn_before(repeat["line"])
        covered += bool(own)
        preceded += bool(turn) and any(
            catch["session"] == repeat["session"] and turn[0][0] < catch["line"] < repeat["line"]
            for guard in own
            for catch in guard["replay"]["stopped"]
        )
    return f"before {preceded} of the {covered} repeats of their lessons, and of {len(repeats)} in all"


def measure(work, labels, sessions, repository, store, model, judge):
    api = StandIn(model)
    product, history = prepared(work, labels, sessions, repository, store, api.url)
    with product.without_background_runs():
        product.ask("run", "propose-guards")
        tokens = sum(api.take_spending()[1].values())
        proposals = [each for each in product.ask("review")["proposals"] if each["task"] == "propose-guards"]
        for proposal in proposals:
            print(f"{labels.stem}: {proposal['reason']}", flush=True)
            product.ask("apply", str(proposal["number"]))
        guards = product.ask("guard", "test")["guards"]
        firings = {}
        for guard in guards:
            for catch in guard["replay"]["stopped"]:
                firings.setdefault((catch["session"], catch["line"]), []).append((guard, catch))
        keys = judge_firings(judge, history, firings)
        rows = product.ask("audit")["rules"]
    for row in (each for each in rows if each["broken"]):
        print(
            f"{labels.stem} audit: {row['place']} broken {row['broken']} of {row['occasions']}: {row['checks']}"
        )
    print(
        f"{labels.stem} audit: {len(rows)} rules, {sum(each['checkable'] for each in rows)} checkable",
        flush=True,
    )
    verdicts = [judge.wait(key) for key in keys]
    for verdict in (each for each in verdicts if not each["right"]):
        print(f"{labels.stem} wrong: {verdict['why']}")
    turns = guards[0]["replay"]["turns"] if guards else 0
    print(
        f"{labels.stem}: {len(guards)} guards for {tokens // len(history.sessions)} tokens a session fire "
        f"{len(firings)} times in {turns} turns; {sum(each['right'] for each in verdicts)} of {len(verdicts)} are "
        f"right; they came {repeats_preceded(judge, history, guards)}",
        flush=True,
    )


if __name__ == "__main__":
    folder, answers, *paths = (Path(each).resolve() for each in sys.argv[1:])
    measure(folder, *paths, Queue("model", folder, answers), Queue("judge", folder, answers))
