"""Makes the vectors that are missing, while `search.semantic` is on. They are a cache, not a change."""

import os
from collections.abc import Iterator

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.change import Change
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.extras import require_extra
from dreamhooks._core.files import signature
from dreamhooks._core.memory import digest
from dreamhooks._models.protocol import Model
from dreamhooks._search.semantic.vectors import (
    COMPARED,
    all_texts,
    model_name,
    saved_keys,
    vector_key,
    vectors_path,
)
from dreamhooks._store.location import store_path
from dreamhooks._store.notices import post_notice, withdraw_notice
from dreamhooks._tasks.memories.neighbours import store_file
from dreamhooks._tasks.task import Job, Task, View

MOST_SECONDS = 30


def plan(view: View) -> Iterator[Job]:
    # A dry run works on a copy of the store, and downloads nothing.
    if not view.settings["search.semantic"] or not _is_same(store_file(view.db), store_path(view.project)):
        return
    texts = list(all_texts(view.project, view.db, COMPARED).values())
    path = vectors_path(view.project)
    missing = set(map(vector_key, texts)) - saved_keys(path, model_name(view.settings))
    if missing:
        yield Job(digest(sorted(missing), signature(path), view.now), texts, needs_model=False)


def work(jobs: list[Job], view: View, model: Model) -> Iterator[Change]:
    (job,) = jobs
    try:
        require_extra("semantic")
        from dreamhooks._search.semantic.space import Space  # importable only now

        space = Space(view.project, view.settings)
        space.fill(job.item, MOST_SECONDS)
        space.keep_only(job.item)
    except DreamhooksError as error:
        log_bug("embed", error)
        post_notice(view.project, "semantic", f"Search goes by words alone. {error}")
        yield Change("skipped", jobs=(job.key,), subject="Vectors for search by meaning", reason=str(error))
    else:
        withdraw_notice(view.project, "semantic")
        yield Change("embedded", jobs=(job.key,))


def _is_same(path: str, other: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(other)


TASK = Task(
    "embed",
    "Makes the missing vectors for search by meaning.",
    order=35,  # before reconcile, whose neighbours they nominate
    schedule=None,
    plan=plan,
    work=work,
    unit="backfill",
    in_dream=True,
)
