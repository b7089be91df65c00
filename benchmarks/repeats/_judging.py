"""What a judge says of each distinct text: which lessons it holds, and whether it is sound and useful."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable

from benchmarks.repeats._answers import Queue, digest, record_of, save
from benchmarks.repeats._history import History, Json, cut
from benchmarks.repeats._product import Product, rfc3339

_BATCH_CHARACTERS = 20_000
_BATCH_ITEMS = 40
_RELATED_PROMPTS = 4
_ID = re.compile(r"\[[a-z0-9]{8}\] ")
_DATE_OR_COUNT = re.compile(r" \([^()]*(?:\d{4}-\d\d-\d\d|\d+ sessions?|unconfirmed)[^()]*\)")

_MATCH = """Each item is a note that a memory tool gave a coding agent. Say which of the labels below it holds.
lessons: an agent that followed the note would do what the lesson asks, so its user would not have to say it. \
A note that tells the agent to offer the step counts. The same topic is not enough.
partly: lessons of which the note gives only a part, or only one occasion.
failures: those whose way out the note gives.
Most notes hold none."""

_SOUNDNESS = """Each item is an entry of the brief that a coding agent read at the start of its sessions, with \
the user's most similar words up to the last day that it was shown, and whether the code then held the names in it.
verdict: false if that evidence or the labels below contradict it, or the user had reversed it; junk if it is \
garbled, means nothing outside its conversation, or is a one-off instruction or a passing status; otherwise sound. \
Lack of evidence does not make it false.
changes_behaviour: whether a capable agent that can read the code would act differently for having read it."""

_USEFULNESS = """Each item is a user's prompt to a coding agent, with a note that a memory tool added to it.
verdict: useful if the note bears on this prompt and tells the agent something that helps; harmful if it is \
wrong, outdated or at odds with the prompt, so that following it would do damage; otherwise noise."""

_WHY = {"type": "string", "description": "At most 15 words."}


def entries(text: str) -> list[str]:
    """A brief's entries, each after its heading and without the ids, dates and counts that change."""
    found, heading = [], ""
    for line in re.split(r"\n(?![ \t])", _plain(text)):
        if line.startswith("#"):
            heading = f"({line.strip('# ')}) "
        elif line.strip() and not re.fullmatch(r"</?[\w-]+>", line):
            found.append(heading + line.removeprefix("- "))
    return found


def notes(delivery: Json) -> list[str]:
    return entries(delivery["text"]) if delivery["hook"] == "SessionStart" else [_plain(delivery["text"])]


def _plain(text: str) -> str:
    return _DATE_OR_COUNT.sub("", _ID.sub("", text))


def ask_each(queue: Queue, system: str, items: list[str], verdict: Json) -> Callable[[], list[Json]]:
    """Posts the items in batches, and returns what waits for their verdicts. None is ever judged twice."""
    files = {item: queue.answers / f"{digest([system, queue.portable(item)])}.verdict.json" for item in items}
    batches: list[list[str]] = []
    for item in (item for item, file in files.items() if not file.exists()):
        if not batches or len(batches[-1]) == _BATCH_ITEMS or sum(map(len, batches[-1])) > _BATCH_CHARACTERS:
            batches.append([])
        batches[-1].append(item)
    keys = []
    for batch in batches:
        material = "\n".join(f'<item number="{n}">\n{item}\n</item>' for n, item in enumerate(batch, 1))
        verdicts = {"type": "array", "minItems": len(batch), "maxItems": len(batch)}
        verdicts["items"] = record_of(number={"type": "integer"}, **verdict)
        keys.append(queue.post(system, material, record_of(verdicts=verdicts)))

    def collect() -> list[Json]:
        for key, batch in zip(keys, batches, strict=True):
            given = {one.pop("number"): one for one in queue.wait(key)["verdicts"]}
            if set(given) != set(range(1, len(batch) + 1)):
                raise SystemExit(
                    f"The answer {key} in {queue.answers} skips an item. Delete it and run again."
                )
            for number, item in enumerate(batch, 1):
                save(files[item], given[number])
        return [json.loads(files[item].read_bytes()) for item in items]

    return collect


def judge(history: History, lived: Json, product: Product, queue: Queue) -> Json:
    """`holds` and `soundness` by text, and `usefulness` for each prompt delivery."""
    deliveries = lived["deliveries"]
    last_shown = {e: d["at"] for d in deliveries if d["hook"] == "SessionStart" for e in notes(d)}
    last_shown |= dict.fromkeys(entries(lived["brief"]), lived["dreams"][-1]["at"])
    texts = sorted({*last_shown, *lived["memories"], *(note for d in deliveries for note in notes(d))})
    at_prompts = [d for d in deliveries if d["hook"] == "UserPromptSubmit"]
    labels = "\n\nLessons:\n" + "\n".join(f"{one['id']}: {one['lesson']}" for one in history.lessons)
    labels += "\n\nFailures:\n" + "\n".join(
        f"{one['id']}: {one['cause']} Way out: {one['fix']}" for one in history.failures
    )
    lessons, failures = (
        {"type": "array", "items": {"enum": [one["id"] for one in labelled]}}
        for labelled in (history.lessons, history.failures)
    )
    holds = ask_each(
        queue, _MATCH + labels, texts, {"lessons": lessons, "partly": lessons, "failures": failures}
    )
    evidence = _Evidence(history, product)
    soundness = ask_each(
        queue,
        _SOUNDNESS + labels,
        [evidence.around(entry, at) for entry, at in last_shown.items()],
        {
            "why": _WHY,
            "verdict": {"enum": ["sound", "false", "junk"]},
            "changes_behaviour": {"type": "boolean"},
        },
    )
    usefulness = ask_each(
        queue,
        _USEFULNESS,
        [_prompt_with_note(history, delivery) for delivery in at_prompts],
        {"why": _WHY, "verdict": {"enum": ["useful", "noise", "harmful"]}},
    )
    return {
        "holds": dict(zip(texts, holds(), strict=True)),
        "soundness": dict(zip(last_shown, soundness(), strict=True)),
        "usefulness": [d | verdict for d, verdict in zip(at_prompts, usefulness(), strict=True)],
    }


def _prompt_with_note(history: History, delivery: Json) -> str:
    session, line = history.sessions[delivery["session"]], delivery["line"]
    before = "\n".join(f"{who}: {cut(text, 500)}" for _, who, text in session.turn_before(line)[-1:])
    prompt = next(text for at, who, text in session.talk if (at, who) == (line, "user"))
    return f"Just before: {before or 'nothing'}\nPrompt: {cut(prompt, 1500)}\nNote: {delivery['text']}"


class _Evidence:
    def __init__(self, history: History, product: Product) -> None:
        self._product = product
        self._prompts = [
            (session.times[line - 1], cut(text, 320), _words(cut(text, 320)))
            for session in history.sessions.values()
            for line, who, text in session.talk
            if who == "user"
        ]
        self._counts = Counter(word for _, _, words in self._prompts for word in words)

    def around(self, entry: str, at: float) -> str:
        words = _words(re.sub(r"^\(.*?\) ", "", entry))

        def likeness(prompt: tuple[float, str, set[str]]) -> float:
            shared = math.fsum(
                math.log(len(self._prompts) / self._counts[word]) for word in words & prompt[2]
            )
            return shared / math.sqrt(len(prompt[2]) + 10)

        related = sorted((p for p in self._prompts if p[0] < at), key=likeness, reverse=True)[
            :_RELATED_PROMPTS
        ]
        lines = [f"Entry, last shown {rfc3339(at)}: {entry}"]
        lines += [f"User, {rfc3339(said)}: {' '.join(text.split())}" for said, text, _ in sorted(related)]
        commit = self._product.commit_at(at)
        paths = self._product.git("ls-tree", "-r", "--name-only", commit)
        for name in re.findall(r"`([^`\s]+)`", entry)[:5]:
            is_there = name in paths or self._product.git("grep", "-lF", "-e", name, commit, check=False)
            lines.append(f"The main branch {'holds' if is_there else 'lacks'} `{name}`.")
        return "\n".join(lines)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))
