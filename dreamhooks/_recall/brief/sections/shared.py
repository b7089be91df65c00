"""The best of `.agent/`. It has a bounded part of the brief, however much the user has learned."""

from dreamhooks._recall.brief.repository_entries import repository_entries
from dreamhooks._recall.brief.section import Section

SECTION = Section(
    "shared",
    85,
    "Shared in the repository's .agent/ folder (not the user's words)",
    lambda drafting: repository_entries(drafting).assured,
)
