"""Shared by the tests of the tasks that tend stored memories."""

import re

from dreamhooks._core.project import find_project
from dreamhooks._freshness.anchors.finder import AnchorFinder
from dreamhooks._freshness.freshness import Freshness
from dreamhooks._store.schema import open_store
from dreamhooks._store.undo import undo_run
from tests.support.dreaming import make_memory, store_memories, stored_memories


def anchored(repo, text, kind="fact", **fields):
    anchors = fields.pop("anchors", None) or AnchorFinder(find_project(str(repo))).find(text)
    assert anchors
    return store_memories(repo, make_memory(text, kind, anchors=anchors, mapped=True, **fields))[0]


def texts(repo):
    return sorted(memory.text for memory in stored_memories(repo))


def fresh_texts(repo):
    freshness = Freshness(find_project(str(repo)))
    return sorted(m.text for m in stored_memories(repo) if not freshness.problem(m.anchors, m.text))


def undo(repo):
    with open_store(find_project(str(repo)), write=True) as db:
        undo_run(db, None)


def labels_in(material):
    return re.findall(r'(?m)(?:label="|^)(M\d+)\b', material)


def refutations(report):
    return " ".join(entry.why for entry in report.having("refuted"))
