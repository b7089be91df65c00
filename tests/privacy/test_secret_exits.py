"""Secrets and private passages reach no file, request or output, whichever way they came in."""

import json

import pytest

from dreamhooks._core.clock import now, rfc3339
from tests.support.checkout import commit
from tests.support.commands import briefing, hook
from tests.support.leaks import files_holding
from tests.support.sandbox import git
from tests.support.secrets import planted_secrets
from tests.support.tending import anchored
from tests.support.transcripts import Session

WORD = "quincejelly"
PASSAGE = f"<Private>{WORD}</PRIVATE>"


@pytest.fixture
def exits(dh, repo, sandbox, model, api):
    """Dreams, then names each exit that holds one of the words."""

    def exits(*words):
        shown = (
            dh("dream", "--backlog", "--wait").out
            + dh("run", "verify").out
            + briefing()
            + dh("export").out
            + dh("log").out
            + dh("recent", "--json").out
            + dh("why").out
        )
        assert api.requests, shown
        texts = {"request": json.dumps(api.requests), "output": shown}
        found = [(name, word) for name, text in texts.items() for word in words if word in text]
        return found + files_holding(words, sandbox.state, repo / ".agent")

    return exits


def test_no_planted_secret_leaves(dh, repo, exits):
    dh("init")
    planted = planted_secrets()
    session = Session(repo)
    for _, line, _ in planted:
        session.user(f"No, that is wrong. Look:\n{line}").agent(f"It failed because of this:\n{line}")
    todos = [{"content": line, "status": "pending"} for _, line, _ in planted]
    session.tool("TodoWrite", {"todos": todos}).record("ai-title", aiTitle=planted[0][1])
    hook("Stop", session)
    for kind, line, _ in planted:
        if kind.startswith("url password"):
            dh("share", dh.remember(f"{line} is the database for the {kind} case"))
    assert list((repo / ".agent").rglob("*postgres*"))
    assert exits(*(secret for *_, secret in planted)) == []


def test_code_that_verify_sends_holds_no_secret(repo, dh, exits, api):
    secret = "Plumtree417!qz"
    settings = "MAX_RETRIES: {}\nenv:\n  - name: DB_PASSWORD\n    value: " + secret + "\n"
    commit(repo, {"deploy.yaml": settings.format(3)})
    anchored(repo, "MAX_RETRIES in deploy.yaml is 3.")
    commit(repo, {"deploy.yaml": settings.format(5)})
    assert exits(secret) == []
    assert "DB_PASSWORD" in json.dumps(api.requests)


def test_no_private_passage_leaves(dh, repo, exits, api, tmp_path):
    dh("init")
    long = f"<private>{f'Always ask {WORD} first. ' * 400}</private>"
    log = f"ERROR {WORD} 1\n" * 200
    session = (
        Session(repo)
        .user(f"No, always use pnpm here. {PASSAGE} Never use npm.")
        .agent(f"It failed because the lock file is pnpm's, as you said. {PASSAGE} So that is settled.")
        .user(f"No, wrong. {long} Use tabs.")
        .user(f"No, see <private>\n<pasted_content>\n{log}</pasted_content>\n</private> and mend it.")
        .bash(
            f"make deploy NOTE='<private>{'x ' * 60}{WORD}{' x' * 200}</private>'", f"error: {PASSAGE}", True
        )
        .queued(f"No, stop that. <private>{WORD}")
        .bash(f"make deploy FAST=1 # {PASSAGE}")
        .denied(f"echo '{PASSAGE}' > notes", f"No, never write notes. {PASSAGE}")
        .command("review", f"the cart and the till, please <private>{WORD}")
        .tool("TodoWrite", {"todos": [{"content": f"Ask {WORD}", "status": "pending"}]})
        .record("ai-title", aiTitle=f"All about {WORD}")
    )
    hook("Stop", session)
    hook("UserPromptSubmit", prompt=f"No, wrong. {PASSAGE}", prompt_id="1")
    dh("share", dh.remember(f"Prices are integer cents. {PASSAGE}"))
    assert "private" in dh("remember", PASSAGE, code=2).err
    notes = tmp_path / "notes.md"
    notes.write_text(
        f"- Deploy from main only.\n\n<private>\n\n- One.\n- Ask {WORD} first.\n- Two.\n\n</private>\n"
    )
    dh("import", notes)
    git(repo, "commit", "--allow-empty", "-m", f"Switch to pnpm because it is faster\n\n{PASSAGE}")
    assert exits(WORD) == []
    assert all(
        words in json.dumps(api.requests) for words in ("Never use npm", "Use tabs", "never write notes")
    )


def test_a_rule_that_is_passed_on_at_once_carries_neither(repo, exits, sandbox):
    _, line, secret = planted_secrets()[0]
    prompt = f"Always use pnpm here. {PASSAGE} Never print {line}"
    hook("SessionStart")
    hook("UserPromptSubmit", Session(repo, start=rfc3339(now())).user(prompt), prompt=prompt)
    sandbox.wait_for_background()
    passed_on = json.dumps(hook("UserPromptSubmit", prompt="go"))
    assert "pnpm" in passed_on and WORD not in passed_on and secret not in passed_on
    assert exits(WORD, secret) == []


def test_a_private_passage_recalls_nothing(dh):
    dh.remember("The invoice exporter rounds currency amounts with bankers rounding")
    question = "how does the invoice exporter round currency amounts?"
    assert hook("UserPromptSubmit", prompt=f"<private>{question}</private>") == {}
    assert "bankers" in json.dumps(hook("UserPromptSubmit", prompt=question))
