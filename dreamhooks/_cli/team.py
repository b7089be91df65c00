"""`init`, `share` and `mcp`."""

import os
import shlex
from typing import Annotated, Literal

import typer

from dreamhooks._cli.invocation import current_project, is_person
from dreamhooks._cli.output import AsJson, say, show, show_json, warn
from dreamhooks._cli.submitted import conclude
from dreamhooks._core.git import run_git
from dreamhooks._core.plurals import counted
from dreamhooks._store.schema import open_store

commands = typer.Typer()
_MOST_PROBLEMS = 20


@commands.command()
def init(as_json: AsJson = False) -> None:
    """Create .agent/, the memory that other agents and the team share."""
    from dreamhooks._team.folder import shared_memories
    from dreamhooks._team.init import init_agent_dir

    project = current_project()
    changed = init_agent_dir(project)
    shared = shared_memories(project)
    problems = shared.problems
    if run_git(project.root, "ls-files", "--", ".agent/personal"):
        problems = ["Git tracks .agent/personal/. `git rm -r --cached .agent/personal` ends that.", *problems]
    folder = os.path.join(project.root, ".agent")
    if as_json:
        show_json(
            {"path": folder, "changed": changed, "memories": len(shared.memories), "problems": problems}
        )
        return
    show(f"Wrote {', '.join(changed)}." if changed else f"{folder} is set up already.")
    if shared.memories:
        show(f"It holds {counted(len(shared.memories), 'memory')}.")
    say("Commit .agent/ to share it. Agents append to it, and `dreamhooks share ID` adds a memory of yours.")
    for problem in problems[:_MOST_PROBLEMS]:
        warn(problem)
    if len(problems) > _MOST_PROBLEMS:
        warn(f"`dreamhooks init --json` lists all {len(problems):,} problems.")


@commands.command()
def share(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or their starts.")],
    to: Annotated[
        Literal["agent", "rules"],
        typer.Option(case_sensitive=False, help="`rules` is .claude/rules/, which needs no plugin."),
    ] = "agent",
    as_json: AsJson = False,
) -> None:
    """Copy memories into files of their own in the checkout, without their quotes."""
    from dreamhooks._actions import editing
    from dreamhooks._team.memory_file import shared_id
    from dreamhooks._team.rules_file import rules_path
    from dreamhooks._team.sharing import find_memory

    project = current_project()
    with open_store(project) as db:
        memories = [find_memory(db, project, each) for each in ids]
    submitted = editing.share(project, memories, by_user=is_person(), as_rules=to == "rules")
    if to == "rules":
        shared = [{"id": m.id, "was": m.id, "path": rules_path(project, m)} for m in memories]
    else:
        copies = (outcome.memory for outcome in submitted.outcomes)
        shared = [{"id": shared_id(m.home), "was": m.id, "path": m.home} for m in copies]
    if as_json:
        show_json({"shared": shared})
    else:
        for each in shared:
            show(f"Shared {each['was']} as {'a rule' if to == 'rules' else each['id']}: {each['path']}")
        say(
            "It stays yours too, on every branch. Review and commit the file. `dreamhooks undo` takes it back."
        )
    conclude(submitted)


@commands.command()
def mcp() -> None:
    """Serve the memory to an agent over MCP, on standard input and output. Takes --project FOLDER."""
    # In a terminal the server starts before this command line is loaded, so only a slash command gets here.
    launcher = shlex.quote(os.environ.get("DREAMHOOKS_LAUNCHER", "dreamhooks"))
    show(f"Claude Code starts the server by itself. Another agent starts it with: {launcher} mcp")
