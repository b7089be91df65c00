"""What every command says and does after it has submitted a change."""

from typing import TYPE_CHECKING

from dreamhooks._cli.invocation import SLASH, current_project
from dreamhooks._cli.output import say, show_json, warn

if TYPE_CHECKING:
    from dreamhooks._actions.submit import Submitted

_MOST_CAUTIONS = 10


def conclude(submitted: "Submitted") -> None:
    """Prints the cautions, and has the brief ready for the next session start."""
    from dreamhooks._recall.brief.draft import refresh_brief

    for caution in submitted.cautions[:_MOST_CAUTIONS]:
        warn(caution)
    refresh_brief(current_project())
    if any(each.change.verb in ("guarded", "resumed") for each in submitted.outcomes):
        _tell_guards_of_this_session()


def _tell_guards_of_this_session() -> None:
    if not (slash := SLASH.get()) or not slash.transcript or slash.project.is_off:
        return
    from dreamhooks._guards.listing import list_guards
    from dreamhooks._guards.replay import catch_up
    from dreamhooks._store.schema import open_store

    with open_store(slash.project) as db:
        guards = [guard for _, guard in list_guards(db)]
    catch_up(slash.project, slash.session, slash.transcript, guards)


def shown_as_proposed(submitted: "Submitted", as_json: bool, **fields: object) -> bool:
    """Whether the changes wait for the user, in which case it says so. `fields` are the command's JSON."""
    waiting = [each for each in submitted.outcomes if each.action in ("proposed", "rejected")]
    numbers = [each.proposal for each in waiting if each.proposal]
    if waiting and as_json:
        show_json(fields | {"proposals": numbers})
    elif numbers:
        say("Nothing has changed yet: `review_everything` is on, so the user decides in `dreamhooks review`.")
    elif waiting:
        say("Nothing has changed: the user has turned that down before.")
    return bool(waiting)
