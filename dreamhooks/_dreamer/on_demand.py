"""Has a model compile rules while a command waits, under a dream's budget and route."""

from dreamhooks._core.project import Project
from dreamhooks._core.setting_check import privacy_problem
from dreamhooks._core.settings import Settings
from dreamhooks._core.switch import why_off
from dreamhooks._dreamer.context import RunRequest, open_run
from dreamhooks._dreamer.erasure_watch import minding_erasures
from dreamhooks._dreamer.intake import withdraw_excluded
from dreamhooks._dreamer.model_access import NO_MODEL
from dreamhooks._dreamer.runner import TaskRunner
from dreamhooks._store.ledger import end_run
from dreamhooks._tasks.compile_guards import on_demand


def compile_now(project: Project, settings: Settings, rules: list[str], request: RunRequest) -> str:
    """Why some were not compiled, or "". `Readings` has the answers afterwards."""
    if (
        obstacle := why_off(project)
        or privacy_problem(settings)
        or NO_MODEL * (settings["backend"] == "none")
    ):
        return str(obstacle)

    def run(asked: RunRequest) -> str:
        with open_run(project, settings, asked) as context:
            withdraw_excluded(context)
            result = TaskRunner(context, on_demand(rules)).run()
            end_run(context.db, context.run, "done" if result.state == "done" else "skipped", result.reason)
        return result.reason

    return minding_erasures(run, request)
