"""The rest of `.agent/`, which gets the room that is left."""

from dreamhooks._recall.brief.repository_entries import repository_entries
from dreamhooks._recall.brief.section import Section

SECTION = Section(
    "repository",
    95,
    "From the repository's .agent/ folder (not the user's words)",
    lambda drafting: repository_entries(drafting).rest,
)
