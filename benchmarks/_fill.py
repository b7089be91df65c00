"""Fills a project's store with generated memories, a fifth of them anchored in files of the checkout."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from dreamhooks._core.clock import DAY, now
from dreamhooks._core.memory import Anchor, Evidence, Memory, memory_id
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._core.turn import Turn
from dreamhooks._dreamer.record import session_entries, store_rulings
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._store.conversations import add_turns
from dreamhooks._store.database import transaction
from dreamhooks._store.location import USER_WIDE
from dreamhooks._store.memories import put_memory
from dreamhooks._store.record import compact_indexes, put_entry
from dreamhooks._store.schema import changing_store, open_store

FILES = 50


def vocabulary(chance: random.Random, texts: Sequence[str] = ()) -> tuple[list[str], list[float]]:
    """The words of those texts with their counts, or without texts made-up ones."""
    if counts := Counter(word for text in texts for word in text.split() if len(word) < 30).most_common():
        return [word for word, _ in counts], [count for _, count in counts]
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(5_000)]
    return words, [1 / rank for rank in range(1, len(words) + 1)]


def fill_record(project: Project, count: int, texts: Sequence[str] = ()) -> list[list[Turn]]:
    """Sessions in the memories' words, each with twelve turns and a fix."""
    chance = random.Random(1)
    words, weights = vocabulary(chance, texts)
    sums = list(accumulate(weights))
    chance.seed(2)
    sessions = []

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=sums, k=length))

    with open_store(project, write=True) as db, transaction(db):
        for number in range(count):
            session, at = f"recorded-{number}", now() - (count - number) * 3600
            subject = " ".join(chance.sample(words[len(words) // 5 :], 8))
            said = [("user", f"Always {subject} {text(25)}"), ("agent", f"{text(90)} {subject}")]
            said += [("user", f"Never {text(30)}"), ("agent", text(90))] * 5
            said.append(("tool", f"Failed: make {number}\nError: {text(12)}\nWorked: make {text(2)}"))
            sessions.append([Turn(f"{session}:{n}", n + 1, *turn, at) for n, turn in enumerate(said)])
            add_turns(db, session, sessions[-1])
            rows = db.execute("SELECT * FROM turns WHERE session = ? ORDER BY id", (session,)).fetchall()
            for entry in session_entries(session, rows):
                put_entry(db, entry)
        store_rulings(db)
    return sessions


def fill_user_wide(count: int, texts: Sequence[str] = ()) -> None:
    chance = random.Random(1)
    words, weights = vocabulary(chance, texts)
    chance.seed(4)
    with changing_store(USER_WIDE) as db, transaction(db):
        for number in range(count):
            text, at = (
                " ".join(chance.choices(words, weights, k=22)),
                now() - chance.uniform(1, 200) * DAY,
            )
            evidence = (Evidence("remember", 0, text, at),)
            put_memory(
                db,
                Memory(
                    memory_id("user", number), text, "rule", "user", at, trust="approved", evidence=evidence
                ),
            )
        compact_indexes(db)


def fill_store(project: Project, count: int, texts: Sequence[str] = ()) -> None:
    chance = random.Random(1)
    words, weights = vocabulary(chance, texts)
    sums = list(accumulate(weights))
    for number in range(FILES):
        path = Path(project.root, "src", f"module_{number}.py")
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"LIMIT_{line} = {line + 10}\n" for line in range(300)))
    with open_store(project, write=True) as db, transaction(db):
        for number in range(count):
            text = " ".join(chance.choices(words, cum_weights=sums, k=22)).capitalize() + "."
            line, at = chance.randrange(300), now() - chance.uniform(0, 200) * DAY
            anchor = Anchor(f"src/module_{chance.randrange(FILES)}.py", f"LIMIT_{line}", str(line + 10))
            memory = Memory(
                memory_id(number),
                text,
                chance.choice(["rule", "decision", "gotcha", "pattern", "fact"]),
                "model",
                at,
                trust=chance.choice(["observed", "observed", "confirmed"]),
                quality=chance.uniform(0.3, 1),
                mapped=True,
                anchors=(anchor,) if number % 5 == 0 else (),
                evidence=(Evidence(f"session-{number // 10}", 1 + number % 10, text[:80], at),),
            )
            put_memory(db, memory)
    with open_store(project, write=True) as db, transaction(db):
        compact_indexes(db)  # as every dream does
    load_draft(project, load_settings(project))  # as every command that writes does
