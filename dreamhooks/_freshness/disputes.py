"""Memories that `verify` found false although their anchors hold, while its proposal waits for the user."""

from dreamhooks._core.project import Project
from dreamhooks._freshness.checkout import read_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    # The proposal's number, the memory's text and its first anchor, and the state below.
    Dispute = tuple[int, str, str, str, str]

_COMPARED_CHARS = 400  # a delivered line may be abridged after these
_OPEN = """
    SELECT proposals.number, memories.text, json_extract(anchors, '$[0][0]'), json_extract(anchors, '$[0][1]'),
        task_state.value FROM proposals
    JOIN task_state ON task_state.task = proposals.task AND task_state.key = 'disputed ' || proposals.key
    JOIN memories ON memories.id = json_extract(body, '$.edits[0].before.id')
    WHERE state = 'open' AND memories.text = json_extract(body, '$.edits[0].before.text')"""


def dispute_state(change_key: str, lines: "Iterable[tuple[str, str]]") -> dict[str, str]:
    """The task state that marks a proposal as a dispute, with the paths and quotes that prove it."""
    return {f"disputed {change_key}": "\n".join(f"{_bare(quote)} {path}" for path, quote in lines)}


def open_disputes(project: Project) -> "list[Dispute] | None":
    """The open disputes, or None if the store cannot be read now."""
    from dreamhooks._store.hook_connection import peek

    return peek(project, lambda db: db.execute(_OPEN).fetchall())


def disputing_proposal(disputes: "Iterable[Dispute]", root: str, anchor: "Sequence[str]", text: str) -> int:
    """Its number, or 0. A dispute only stands in a checkout that has the lines which it cites."""
    for number, disputed, file, symbol, note in disputes:
        if (file, symbol) == tuple(anchor[:2]) and _bare(disputed[:_COMPARED_CHARS]) in _bare(text):
            cited = (line.partition(" ") for line in note.splitlines())
            if all(quote in _bare(read_source(root, path) or "") for quote, _, path in cited):
                return number
    return 0


def _bare(text: str) -> str:
    return "".join(text.split()).replace("‹", "<")
