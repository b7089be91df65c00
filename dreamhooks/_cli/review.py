"""`review`, `apply` and `reject`."""

import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from dreamhooks._cli.invocation import can_prompt, current_project, is_person
from dreamhooks._cli.json_objects import change_json
from dreamhooks._cli.output import AsJson, say, show, show_json, warn
from dreamhooks._cli.submitted import conclude
from dreamhooks._core.errors import UsageError
from dreamhooks._core.printable import printable
from dreamhooks._store.ledger import LedgerEntry
from dreamhooks._store.proposals import Proposal, list_proposals, open_proposal
from dreamhooks._store.schema import open_store

commands = typer.Typer()

Numbers = Annotated[list[str], typer.Argument(metavar="NUMBER...", help="As `review` shows them.")]


@commands.command()
def review(
    listing: Annotated[bool, typer.Option("--list", help="Only list them, even in a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the open proposals as diffs. In a terminal, decide them one by one."""
    from dreamhooks._reports.diffs import diff_of

    with open_store(current_project()) as db:
        proposals = [(proposal, diff_of(db, proposal.change)) for proposal in list_proposals(db)]
    if as_json:
        show_json({"proposals": [_json(proposal) | diff._asdict() for proposal, diff in proposals]})
    elif not proposals:
        say("No proposals are waiting.")
    elif can_prompt() and not listing:
        _walk([proposal.number for proposal, _ in proposals])
    else:
        for proposal, diff in proposals:
            _show(proposal, *diff)
        first = proposals[0][0].number
        say(
            f"Decide with `dreamhooks apply {first}` or `dreamhooks reject {first}`; both take several numbers."
        )


@commands.command()
def apply(
    numbers: Numbers,
    ask: Annotated[
        bool | None, typer.Option("--ask/--deny", help="Whether proposed guards ask you or deny the call.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Approve proposals."""
    from dreamhooks._actions.reviewing import apply_proposals

    chosen, mode = _numbers(numbers), "" if ask is None else "ask" if ask else "deny"
    submitted, refused = apply_proposals(current_project(), chosen, by_user=is_person(), guard_mode=mode)
    conclude(submitted)
    applied = [number for number in chosen if number not in refused]
    if as_json:
        show_json({"applied": applied, "refused": [{"number": n, "why": why} for n, why in refused.items()]})
    elif applied:
        say(f"Applied {', '.join(map(str, applied))}. `dreamhooks undo` takes that back.")
    for number, why in refused.items():
        warn(f"Proposal {number} was not applied. {why} The next dream renews it if it still holds.")
    if refused:
        raise typer.Exit(1)


@commands.command()
def reject(numbers: Numbers, as_json: AsJson = False) -> None:
    """Turn proposals down. They are not made again."""
    from dreamhooks._actions.reviewing import reject_proposals

    chosen = _numbers(numbers)
    conclude(reject_proposals(current_project(), chosen, by_user=is_person()))
    if as_json:
        show_json({"rejected": chosen})
    else:
        say(f"Rejected {', '.join(map(str, chosen))}.")


def _walk(numbers: list[int]) -> None:
    from dreamhooks._reports.diffs import diff_of

    for number in numbers:
        with open_store(current_project()) as db:
            proposal = open_proposal(db, number)
            diff = diff_of(db, proposal.change)
        _show(proposal, *diff)
        choices: dict[str, Callable[[list[str]], None]] = (
            {"r": reject} if diff.outdated else {"a": apply, "r": reject}
        )
        question = f"{'' if diff.outdated else '[a]pply, '}[r]eject, [s]kip or [q]uit"
        while (choice := typer.prompt(question, default="s").strip().lower()[:1]) not in (*choices, "s", "q"):
            pass
        if choice == "q":
            return
        if choice in choices:
            choices[choice]([str(number)])
        show()


def _show(proposal: Proposal, diff: str, outdated: str) -> None:
    from dreamhooks._guards.editing import proposed_guard

    change = proposal.change
    guard = proposed_guard(proposal)
    what = "a new guard" if guard else f"{proposal.task}, {change.verb}"
    show(f"Proposal {proposal.number} ({what})" + (change.reason and f": {change.reason}"))
    lines = [f" {change.summary}", f"+A guard that {guard.meaning}"] if guard else diff.splitlines()
    for line in lines or [change.summary]:
        _show_diff_line(line)
    for citation in change.citations:
        show(f"  {citation.source}: “{' '.join(citation.quote.split())}”")
    if outdated:
        show(f"  It can no longer be applied. {outdated}")
    elif guard:
        other = "ask" if guard.mode == "deny" else "deny"
        say(f"  To make it {other} instead: `dreamhooks apply {proposal.number} --{other}`.")
    show()


def _show_diff_line(line: str) -> None:
    colour = {"+": "green", "-": "red"}.get(line[:1])
    if colour and sys.stdout.isatty():
        from rich.console import Console

        Console().print(f"  {printable(line)}", style=colour, markup=False, highlight=False, emoji=False)
    else:
        show(f"  {line}")


def _json(proposal: Proposal) -> dict[str, object]:
    entry = LedgerEntry(proposal.run, proposal.task, "proposed", "", proposal.change)
    return {"number": proposal.number, **change_json(entry)}


def _numbers(words: list[str]) -> list[int]:
    typed = [word.lstrip("#") for word in re.split(r"[\s,]+", " ".join(words)) if word not in ("", "and")]
    if not typed or not all(re.fullmatch(r"[0-9]{1,12}", word) for word in typed):
        raise UsageError("Proposals are named by number, like 1 3.", "`dreamhooks review` shows the numbers.")
    return list(dict.fromkeys(map(int, typed)))
