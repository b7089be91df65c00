"""What a newcomer reads: the help page, the first dream, and the cost."""

import re
import subprocess
import sys

import pytest

from dreamhooks._cli.app import command_line
from dreamhooks._core.project import find_project
from dreamhooks._dreamer.lease import lease
from dreamhooks._tasks.task import all_tasks
from tests.support.commands import hook, slash
from tests.support.sandbox import ROOT
from tests.support.transcripts import Session

EXAMPLES = ROOT / "examples" / "transcripts"


def described(page):
    return set(re.findall(r"^  ([a-z]+) {2,}[A-Z]", page, re.MULTILINE))


def test_the_help_page_loads_no_model_library():
    code = "import sys; from dreamhooks._cli.app import command_line; command_line(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    assert "typer" in loaded and not loaded & {"anthropic", "pydantic"}


def test_help_leads_with_eight_commands_and_the_rest_are_one_step_away(dh):
    everything = set(command_line().commands)

    for page in (dh("--help").out, slash("help")):
        assert len(described(page)) == 8 and described(page) < everything
        assert everything <= set(re.findall(r"\w+", page))
        assert page.index("remember") < page.index("--version") and "help all`" in page
    assert described(dh("help", "all").out) == described(slash("help all")) == everything


def test_the_first_dream_with_finds_ends_with_the_best_three_and_one_step(dh, repo):
    assert "finds" not in dh("dream", "--backend", "none").out
    assert "finds" not in dh("dream", "--dry-run", "--transcripts", EXAMPLES).out

    *_, heading, best, _, _, step = dh(
        "dream", "--backend", "none", "--transcripts", EXAMPLES
    ).out.splitlines()
    assert heading.startswith("The best finds")
    assert re.search(r"\(you said this in \d sessions\)$", best)
    assert step.startswith("Next: type `dreamhooks review`")

    Session(repo).user("Always use ruff, not flake8.").agent("I will.").write()
    later = dh("dream", "--backend", "none").out
    assert "Always use ruff" in later and "finds" not in later and "Next:" not in later


def test_choosing_no_model_is_no_fault_and_shows_no_internals(dh):
    printed = dh("dream", "--backend", "none", "--transcripts", EXAMPLES).out
    dh("config", "set", "backend", "none")
    printed += dh("status").out + dh("dream", "--dry-run").out

    assert "as you chose" in printed
    assert not re.search(r"doctor|nobody|\bwindows?\b|\bjobs?\b|refuted", printed, re.IGNORECASE)
    assert [task.name for task in all_tasks() if re.search(rf"{task.name}(:| \d)", printed)] == []


def test_a_proposed_guard_does_not_read_as_one_that_is_on(dh):
    assert "1  to be guarded  " in dh("dream", "--backend", "none", "--transcripts", EXAMPLES).out
    assert dh("review", "--list").out.startswith("Proposal 1 (a new guard): ")


def test_a_model_that_is_merely_missing_has_a_remedy(dh):
    assert "`dreamhooks doctor` says how" in dh("dream", "--transcripts", EXAMPLES).out


def test_a_dry_run_prices_the_work_by_the_model(dh, model):
    def estimate(name):
        dh("config", "set", "model", name)
        return dh.json("dream", "--dry-run", "--transcripts", EXAMPLES)["estimated_dollars"]["waiting"]

    cheap, dear = estimate("claude-haiku-4-5"), estimate("claude-opus-4-6")

    assert cheap > 0 and dear == pytest.approx(5 * cheap, rel=0.01)
    assert f"(about ${dear:.2f} at list price)" in dh("dream", "--dry-run", "--transcripts", EXAMPLES).out


def test_nobody_is_told_to_dream_while_a_dream_runs(repo):
    hook("Stop", Session(repo).user("Hello"))

    with lease(find_project(str(repo)), 0):
        assert hook("SessionStart") == {}
    assert "type `/dream`" in hook("SessionStart")["systemMessage"]


@pytest.mark.parametrize("status", [429, 529])
@pytest.mark.parametrize(
    ("command", "code"), [(["audit"], 0), (["guard", "add", "Run the linter before each commit"], 2)]
)
def test_a_failed_call_for_a_command_is_no_failed_dream(dh, repo, api, monkeypatch, command, code, status):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    (repo / "CLAUDE.md").write_text("- Always run `make lint` before a commit.\n")
    api.respond = lambda body: {"status": status, "message": "Not now", "headers": {"retry-after": "0"}}

    failure = dh(*command, code=code).err

    assert "Not now" in failure and "`dreamhooks dream`" not in failure
    assert "Unfinished" not in dh("status").out and "Memory upkeep" not in dh("brief").out
    assert "Not now" in dh("log").out
