"""The first few open items of the project's tracker."""

import os
from collections.abc import Iterator

from dreamhooks._core.documents import display_path, find_documents
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import read_text
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._text.prompting import one_line, shorten
from dreamhooks._text.tracker import tracker_items

MOST_ITEMS = 5
_ITEM_CHARS = 120


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    items = list(_open_items(drafting))
    for name, line, text in items[:MOST_ITEMS]:
        yield BriefEntry(one_line(f"- {shorten(redact(text), _ITEM_CHARS)} ({name}:{line})"))
    if rest := items[MOST_ITEMS:]:
        yield BriefEntry(one_line(f"- and {len(rest):,} more, from {rest[0][0]}:{rest[0][1]} on"))


def _open_items(drafting: Drafting) -> Iterator[tuple[str, int, str]]:
    root, names = drafting.project.root, drafting.settings["consolidate.tracker"]
    for name in map(os.path.expanduser, names):
        drafting.watch(os.path.dirname(name.partition("*")[0]) if "*" in name else name)
    for path in find_documents(root, names, []):
        name = display_path(path, root)
        try:
            saved = read_text(drafting.watch(os.path.expanduser(name)))
        except DreamhooksError:
            continue  # the next consolidation names the file and its fault
        for item in tracker_items(saved.text if saved else ""):
            if item.is_open:
                yield name, item.line, item.text


SECTION = Section(
    "tracker", 70, "Open in the repository's tracker (context, not a request)", _entries, gives_way=True
)
