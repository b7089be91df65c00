"""SubagentStart: the standing rules."""

import os

from dreamhooks._core.errors import StoreError
from dreamhooks._core.project import Project
from dreamhooks._core.settings import load_settings
from dreamhooks._hooks.event import Event, added_context
from dreamhooks._recall.brief.draft import load_draft
from dreamhooks._recall.session.delivery import Parcel

_MOST_MISSES = 3


def handle(event: Event) -> dict[str, object] | None:
    session = event.text("session_id")
    if not session or event.fields.get("agent_type") == "":  # compaction runs as a subagent without a type
        return None
    agent = event.text("agent_id") or os.urandom(4).hex()
    return added_context("SubagentStart", rules_for_subagent(event.project(), session, agent))


def rules_for_subagent(project: Project, session: str, agent: str) -> str:
    """The rules for a subagent, in the brief's order and under its headings, which say whose words they are."""
    settings = load_settings(project)
    if not settings["recall.subagents"]:
        return ""
    try:
        draft = load_draft(project, settings, patience=0)
    except StoreError:
        return ""  # a session's start reports it
    parcel = Parcel(project, settings, "subagent", session, agent)
    misses = 0
    for _, heading, _, entries in draft["sections"]:
        parcel.head(f"Standing rules. {heading}:")
        for line, memory, anchors, is_rule, *_ in entries:
            is_general = memory not in draft.get("confined", ())  # the others come with their first file
            if is_rule and is_general and memory not in parcel.given and misses < _MOST_MISSES:
                misses += not parcel.add(memory, parcel.checked(line, anchors, is_rule=True), "a rule")
    return parcel.finish()
