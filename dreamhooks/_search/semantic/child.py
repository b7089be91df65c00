"""The process that holds the model for a Searcher. It answers a line of JSON with one, and leaves when idle."""

import heapq
import json
import os
import queue
import sys
from typing import Any, TextIO

from dreamhooks._core.bug_log import log_bug
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.extras import require_extra
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.settings import load_settings
from dreamhooks._search.semantic.child_client import lines_of
from dreamhooks._search.semantic.vectors import all_texts, vector_key
from dreamhooks._store.location import store_signature
from dreamhooks._store.schema import open_store
from dreamhooks._team.paths import shared_signature

IDLE_SECONDS = 120
_FILL_BEFORE_ANSWER_SECONDS = 1.0
_FILL_STEP_SECONDS = 0.25


class _Answerer:
    def __init__(self, project: Project) -> None:
        require_extra("semantic")
        from dreamhooks._search.semantic.space import Space  # importable only now

        self._project = project
        self._space = Space(project, load_settings(project))
        self._seen: object = None
        self._texts: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._unchecked = iter(self._texts.values())

    def answer(self, query: str, ids: list[str], count: int) -> dict[str, Any]:
        """The cosines of those ids and of the `count` nearest memories."""
        self._refresh()
        self._space.fill(
            [self._texts[each] for each in ids if each in self._texts], _FILL_BEFORE_ANSWER_SECONDS
        )
        self.fill(_FILL_BEFORE_ANSWER_SECONDS)
        cosines = self._space.cosines(query, self._keys)
        wanted = [*heapq.nlargest(count, cosines, key=cosines.__getitem__), *ids]
        return {"cosines": {each: cosines[each] for each in wanted if each in cosines}}

    def fill(self, seconds: float) -> bool:
        """Whether any vector was missing."""
        return self._space.fill(self._unchecked, seconds) > 0

    def _refresh(self) -> None:
        signature = (store_signature(self._project), shared_signature(self._project))
        if signature != self._seen:
            with open_store(self._project) as db:
                self._texts = all_texts(self._project, db)
            self._keys = {each: vector_key(text) for each, text in self._texts.items()}
            self._unchecked, self._seen = iter(self._texts.values()), signature


def main(root: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    try:
        _serve(_Answerer(find_project(root)), answers)
    except Exception as error:
        log = log_bug("search by meaning", error)
        problem = str(error) if isinstance(error, DreamhooksError) else f"It failed; see {log}."
        print(json.dumps({"problem": problem}), file=answers)
    finally:
        os._exit(0)  # the thread that reads cannot be stopped


def _serve(answerer: _Answerer, answers: TextIO) -> None:
    requests = lines_of(sys.stdin.buffer)
    while True:
        while requests.empty() and answerer.fill(_FILL_STEP_SECONDS):
            pass
        try:
            line = requests.get(timeout=IDLE_SECONDS)
        except queue.Empty:
            return
        if not line:
            return
        print(json.dumps(answerer.answer(**json.loads(line))), file=answers)
