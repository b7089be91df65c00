"""`.agent/personal/PREFERENCES.md`, once the user has turned `brief.personal` on."""

from collections.abc import Iterator

from dreamhooks.core._errors import DreamhooksError
from dreamhooks.core._git import run_git
from dreamhooks.core._markdown import blocks, without_marker
from dreamhooks.core._prompting import one_line
from dreamhooks.core._text import read_text
from dreamhooks.core.secrets._redact import redact
from dreamhooks.recall.brief._section import Drafting, Entry, Section
from dreamhooks.store._agent_paths import PREFERENCES, agent_path

_MAX_BYTES = 65_536


def _entries(drafting: Drafting) -> Iterator[Entry]:
    if not drafting.settings["brief.personal"]:
        return
    drafting.watch(PREFERENCES)
    try:
        saved = read_text(agent_path(drafting.project, PREFERENCES), _MAX_BYTES)
    except DreamhooksError as error:
        yield Entry(one_line(f"- Left out: {error}"))
        return
    lines = [
        without_marker(b.text) for b in blocks(redact(saved.text) if saved else "") if b.form != "heading"
    ]
    # dreamd does not have git ignore the file, so a clone can bring someone else's.
    is_tracked = lines and run_git(drafting.project.root, "ls-files", "--", PREFERENCES, timeout=2)
    label = "(committed to the repository, so maybe not this user's) " if is_tracked else ""
    yield from (Entry(one_line(f"- {label}{line}")) for line in lines)


SECTION = Section("personal", 25, f"Preferences in {PREFERENCES}", _entries, is_background=True)
