"""Fills a project's store with generated memories, a fifth of them anchored in files of the checkout."""

import random
from pathlib import Path

from dreamhooks.core._clock import DAY, now
from dreamhooks.core._memory import Anchor, Evidence, Memory, memory_id
from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.recall._draft import load_draft
from dreamhooks.store._database import transaction
from dreamhooks.store._memories import put_memory
from dreamhooks.store._schema import open_store

FILES = 50


def fill_store(project: Project, count: int) -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(5_000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    for number in range(FILES):
        path = Path(project.root, "src", f"module_{number}.py")
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"LIMIT_{line} = {line + 10}\n" for line in range(300)))
    with open_store(project, write=True) as db, transaction(db):
        for number in range(count):
            text = " ".join(chance.choices(words, weights, k=22)).capitalize() + "."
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
    load_draft(project, load_settings(project))  # as every command that writes does
