"""The memories that the leading section did not take, best first. They come last, so they give way first."""

from dreamhooks._recall.brief.ranking import entry_of, ranked_rows
from dreamhooks._recall.brief.section import Section

SECTION = Section(
    "learnings",
    90,
    "Learned in earlier sessions (the code and the user outrank this)",
    lambda drafting: map(entry_of, ranked_rows(drafting)),
)
