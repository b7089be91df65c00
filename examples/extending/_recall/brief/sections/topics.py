"""The topics that have most memories."""

from collections.abc import Iterator

from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._text.prompting import one_line

_LARGEST = """SELECT topic, count(*) FROM memories WHERE status = 'active' AND topic != ''
    GROUP BY topic ORDER BY 2 DESC, topic LIMIT 5"""


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    for topic, count in drafting.db.execute(_LARGEST):
        yield BriefEntry(one_line(f"- {topic} ({count})"))


SECTION = Section("topics", 80, "Topics to search for", _entries)
