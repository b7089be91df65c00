"""`search`."""

from contextlib import closing
from typing import Annotated

import typer

from dreamhooks._cli.free_text import Query
from dreamhooks._cli.invocation import current_project
from dreamhooks._cli.listing import MOST_ROWS, Since, Until, listed_json, show_memories, warn_of
from dreamhooks._cli.output import AsJson, show, show_json, show_prose
from dreamhooks._search.period import Period
from dreamhooks._search.searcher import Searcher

commands = typer.Typer()
_MOST_OF_RECORD = 3  # on a screen
_SETUP_SECONDS = 480  # the first search by meaning downloads its packages and its model


@commands.command(cls=Query)
def search(
    query: Annotated[list[str], typer.Argument(help="Any text.")],
    limit: Annotated[int, typer.Option(min=1, max=MOST_ROWS, metavar="N", help="The most results.")] = 10,
    since: Since = "",
    until: Until = "",
    as_json: AsJson = False,
) -> None:
    """Find memories, then past conversations, commits and decisions, best match first."""
    text, period = " ".join(query), Period.of(since, until)
    with closing(Searcher(current_project(), patience=_SETUP_SECONDS)) as searcher:
        hits = searcher.search(text, limit, period)
        record = searcher.search_record(text, limit if as_json else min(limit, _MOST_OF_RECORD), period)
        warn_of(searcher.problems)
    checked = [(hit.memory, hit.stale) for hit in hits]
    if as_json:
        show_json(
            {"memories": [listed_json(*pair) for pair in checked], "record": [f.as_json() for f in record]}
        )
        return
    if checked or not record:
        show_memories(checked, as_json, "Nothing matches. `dreamhooks list` shows everything.")
    for number, (entry, excerpt) in enumerate(record):
        gap = "\n" if checked or number else ""
        show(f"{gap}{entry.key}  {entry.label}")
        for line in excerpt.split("\n"):
            show_prose(f"  {line}")
