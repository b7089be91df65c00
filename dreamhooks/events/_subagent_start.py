"""SubagentStart: the standing rules."""

import os

from dreamhooks.events._event import Event, added_context
from dreamhooks.recall.session._at_subagent import rules_for_subagent


def handle(event: Event) -> dict[str, object] | None:
    session = event.text("session_id")
    if not session or event.fields.get("agent_type") == "":  # compaction runs as a subagent without a type
        return None
    agent = event.text("agent_id") or os.urandom(4).hex()
    return added_context("SubagentStart", rules_for_subagent(event.project(), session, agent))
