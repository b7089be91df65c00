"""Whether a run may call a model, and through which back end."""

import os
import time

from dreamhooks._core.clock import now
from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.project import Project, find_project
from dreamhooks._core.settings import Settings
from dreamhooks._core.text_files import read_text
from dreamhooks._models.choice import choose_backend
from dreamhooks._models.protocol import Backend, LimitReached, ModelError
from dreamhooks._store.user import get_backoff, open_user_store, set_backoff

FIRST_BACKOFF_SECONDS = 300
LONGEST_BACKOFF_SECONDS = 6 * 3600

NO_MODEL = "No model was used."
DRY_RUN = "A dry run calls no model."
OUT_OF_TIME = "Time ran out."
NO_CONSENT = "A model is called unattended only after `dreamhooks config set consent true`."


def backend_options(settings: Settings) -> dict[str, str]:
    key = os.environ.get("CLAUDE_PLUGIN_OPTION_API_KEY") or os.environ.get("DREAMHOOKS_API_KEY") or ""
    if not key and (path := settings["api_key_file"]):
        saved = read_text(os.path.expanduser(path), 10_000)
        if saved is None:
            raise DreamhooksError(
                f"api_key_file names {path}, which is missing.", "Create it, or unset the setting."
            )
        key = saved.text
    return {
        "api_key": key,
        "api_url": settings["api_url"],
        "local_url": settings["local.url"],
        "local_model": settings["local.model"],
    }


def launch_folder(project: Project) -> str:
    """The folder whose client settings a run goes by: that of the session that started it, or the checkout."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
    return folder if os.path.isdir(folder) and find_project(folder).key == project.key else project.root


class ModelAccess:
    """A run's way to the model.

    The back end is chosen when a job first needs it, because asking the client for its login is slow.
    """

    def __init__(
        self, name: str, settings: Settings, *, folder: str = ".", withheld: str = "", retry: bool = False
    ) -> None:
        self._folder = folder
        self.backend: Backend | None = None
        self.failure: DreamhooksError | None = None  # what stopped the calls
        self.has_chosen = False
        self._name = name
        self._settings = settings
        self._withheld = withheld
        self._retry = retry

    def obstacle(self) -> str:
        """Why no call can be made now, or "" once `backend` is ready."""
        if not (self.backend or self.failure or self._withheld):
            try:
                self.backend = self._choose()
            except DreamhooksError as error:
                self.failure = error
            else:
                self.has_chosen = True
                self._withheld = self._backoff(self.backend) if self.backend else NO_MODEL
        return str(self.failure) if self.failure else self._withheld

    def stop(self, error: DreamhooksError) -> None:
        if self.failure:
            return
        self.failure = error
        if isinstance(error, LimitReached) and self.backend:
            with open_user_store(write=True) as db:
                doubled = max(FIRST_BACKOFF_SECONDS, 2 * get_backoff(db, self.backend.name)[1])
                seconds = min(LONGEST_BACKOFF_SECONDS, max(doubled, error.retry_after or 0))
                set_backoff(db, self.backend.name, seconds)
            self.failure = ModelError(error.problem, _paused_until(now() + seconds))

    def succeeded(self) -> None:
        if self.backend and not self.failure:
            with open_user_store(write=True) as db:
                set_backoff(db, self.backend.name, 0)

    def close(self) -> None:
        if self.backend:
            self.backend.close()

    def _choose(self) -> Backend | None:
        return choose_backend(self._name, folder=self._folder, quick=False, **backend_options(self._settings))

    def _backoff(self, backend: Backend) -> str:
        with open_user_store() as db:
            until, seconds = get_backoff(db, backend.name)
        # Further off than its own length, it was set before the clock jumped back.
        is_paused = 0 < until - now() <= seconds and not self._retry
        return f"A usage limit was reached. {_paused_until(until)}" if is_paused else ""


def _paused_until(until: float) -> str:
    clock = time.strftime("%H:%M", time.localtime(until))
    return f"Calls are paused until {clock}; `dreamhooks dream --retry` tries at once."
