"""Where a run would send the project's words and who would pay, for reports."""

from dataclasses import dataclass

from dreamhooks._core.errors import DreamhooksError, UsageError
from dreamhooks._core.project import Project
from dreamhooks._core.route import host_of
from dreamhooks._core.settings import Settings
from dreamhooks._dreamer.model_access import backend_options, launch_folder
from dreamhooks._dreamer.route_check import RouteCheck
from dreamhooks._dreamer.waiting import Waiting
from dreamhooks._models.choice import choose_backend
from dreamhooks._models.prices import DEFAULT_MODEL, who_pays
from dreamhooks._models.protocol import Routed
from dreamhooks._store.database import Database


@dataclass(frozen=True)
class Destination:
    backend: str
    payer: str
    host: str = ""
    route: str = ""  # as the `route` setting takes it
    model: str = ""
    objection: str = ""
    is_local: bool = False

    @property
    def in_words(self) -> str:
        if not self.model:
            return "with no model"
        return who_pays(self.payer) + (f", at {self.host}" if self.host else "")

    def dollars_for(self, work: Waiting) -> float:
        """The estimated list price. With no model it is the default model's, to show what one would cost."""
        return 0.0 if self.is_local else work.dollars(self.model or DEFAULT_MODEL)

    def cost_in_words(self, work: Waiting) -> str:
        tokens, price = f"about {work.estimated_tokens:,} tokens", self.dollars_for(work)
        dollars = "under $0.01" if price < 0.01 else f"about ${price:,.2f}"
        if not self.model:
            return f"{tokens} ({dollars} at the list price of {DEFAULT_MODEL})"
        return f"{tokens}{f' ({dollars} at list price)' * bool(price)}, {self.in_words}"


def find_destination(
    project: Project, settings: Settings, asked_for: str = "", db: Database | None = None
) -> Destination:
    """Where a dream would send its requests.

    With the store, it also says why the work would wait. This rarely has to start the client.
    """
    name, options = asked_for or settings["backend"], backend_options(settings)
    try:
        backend = choose_backend(name, folder=launch_folder(project), quick=True, **options)
        if backend is None:
            return Destination("none", "nobody (no model is used)")
        check = RouteCheck(project, settings, backend, asked_for=asked_for, dry_run=True)
        objection = str(check.objection(db) or "") if db else ""
    except UsageError:
        raise
    except DreamhooksError as error:
        return Destination(name, f"nobody ({error.problem.rstrip('.')})", objection=str(error))
    model = settings["model"] or backend.default_model
    if not isinstance(backend, Routed):
        host = host_of(settings["local.url"] or "127.0.0.1:11434") if backend.name == "local" else ""
        return Destination(backend.name, backend.payer, host, model=model, is_local=backend.is_local)
    route = backend.route.name if backend.route else ""
    return Destination(backend.name, backend.payer, backend.host, route, backend.model_for(model), objection)
