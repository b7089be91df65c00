"""A small past to recall from, and the hooks that recall it."""

import os

from tests.support.commands import hook
from tests.support.sandbox import git
from tests.support.transcripts import Session

REPORT = "Invoice totals are a cent off after the currency conversion. Fix the rounding in convert_total."
UNRELATED = "Add a dark theme to the settings page and remember the visitor's choice in a cookie."
ERROR = "Error: the schema snapshot /tmp/build-4417/schema.json is missing, at line 12"


def said(event, session_id="asking", **fields):
    return (
        hook(event, session_id=session_id, **fields)
        .get("hookSpecificOutput", {})
        .get("additionalContext", "")
    )


def prompted(prompt, **fields):
    return said("UserPromptSubmit", prompt=prompt, **fields)


def touched(path, tool="Read", **fields):
    return said("PreToolUse", tool_name=tool, tool_input={"file_path": os.path.abspath(path)}, **fields)


def failed(command, error, **fields):
    arguments = {"tool_name": "Bash", "tool_input": {"command": command}, "error": f"Exit code 1\n{error}"}
    return said("PostToolUseFailure", **arguments, **fields)


def decision(repo, start="2026-03-01T09:00:00Z"):
    return (
        Session(repo, start=start)
        .user("Invoice totals differ from the ledger by a cent after currency conversion.")
        .agent("convert_total rounds each position. I propose truncating the positions before the sum.")
        .user(
            "No. Sum the positions unrounded, and round the grand sum once, half to even, as the ledger does."
        )
        .agent("Settled: convert_total sums unrounded positions and rounds the grand sum once, half to even.")
    )


def amendment(repo):
    """It shares hardly a word with the report."""
    return (
        Session(repo, start="2026-04-02T09:00:00Z")
        .user("We have to revisit half to even for the grand sum: the auditors moved the ledger to half up.")
        .agent(
            "Amended: positions are summed unrounded as before, and the grand sum is rounded once, half up."
        )
    )


def fix(repo):
    return (
        Session(repo)
        .user("Build the client.")
        .bash("make client", ERROR, failed=True)
        .bash("make snapshot")
        .bash("make client", "done")
    )


def commit(repo, message):
    git(repo, "commit", "--allow-empty", f"--message={message}", "--date=2026-02-03T10:00:00Z")
    return git(repo, "rev-parse", "--short=7", "HEAD")


def learn(dh, *sessions):
    for session in sessions:
        session.write()
    return dh("dream", "--backend", "none").out
