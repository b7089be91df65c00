"""The standing rules for a subagent, which never sees the brief."""

from dreamhooks.core._errors import StoreError
from dreamhooks.core._project import Project
from dreamhooks.core._settings import load_settings
from dreamhooks.recall.brief._draft import load_draft
from dreamhooks.recall.session._handover import Handover

_MOST_MISSES = 3


def rules_for_subagent(project: Project, session: str, agent: str) -> str:
    """In the brief's order and under its headings, which say whose words they are."""
    settings = load_settings(project)
    if not settings["recall.subagents"]:
        return ""
    try:
        sections = load_draft(project, settings, patience=0)["sections"]
    except StoreError:
        return ""  # a session's start reports it
    handover = Handover(project, settings, "subagent", session, agent)
    misses = 0
    for _, heading, _, _, entries in sections:
        handover.head(f"Standing rules. {heading}:")
        for line, memory, anchors, is_rule, *_ in entries:
            if is_rule and memory not in handover.given and misses < _MOST_MISSES:
                misses += not handover.add(memory, handover.checked(line, anchors, is_rule=True), "a rule")
    return handover.finish()
