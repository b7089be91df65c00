"""`.agent/personal/PREFERENCES.md`, once the user has turned `brief.personal` on."""

from collections.abc import Iterator

from dreamhooks._core.errors import DreamhooksError
from dreamhooks._core.git import run_git
from dreamhooks._core.secrets.redact import redact
from dreamhooks._core.text_files import read_text
from dreamhooks._recall.brief.section import BriefEntry, Drafting, Section
from dreamhooks._team.paths import PREFERENCES, agent_path
from dreamhooks._text.markdown import blocks, without_marker
from dreamhooks._text.prompting import one_line

_MAX_BYTES = 65_536


def _entries(drafting: Drafting) -> Iterator[BriefEntry]:
    if not drafting.settings["brief.personal"]:
        return
    drafting.watch(PREFERENCES)
    try:
        saved = read_text(agent_path(drafting.project, PREFERENCES), _MAX_BYTES)
    except DreamhooksError as error:
        yield BriefEntry(one_line(f"- Left out: {error}"))
        return
    lines = [
        without_marker(b.text) for b in blocks(redact(saved.text) if saved else "") if b.form != "heading"
    ]
    # dreamd does not have git ignore the file, so a clone can bring someone else's.
    is_tracked = lines and run_git(drafting.project.root, "ls-files", "--", PREFERENCES, timeout=2)
    label = "(committed to the repository, so maybe not this user's) " if is_tracked else ""
    yield from (BriefEntry(one_line(f"- {label}{line}")) for line in lines)


SECTION = Section("personal", 25, f"Preferences in {PREFERENCES}", _entries, is_background=True)
