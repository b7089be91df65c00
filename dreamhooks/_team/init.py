"""Creates `.agent/`, or adds what an existing one lacks. Nothing outside it is touched."""

import os

from dreamhooks._core.files import append_file
from dreamhooks._core.project import Project
from dreamhooks._core.text_files import read_text
from dreamhooks._team.paths import LOG, MEMORIES, PREFERENCES, agent_path

_FOLDERS = (".agent/episodic", ".agent/semantic", ".agent/personal", MEMORIES)
_RULES = {
    ".agent/.gitignore": ("/personal/", "/.dreamd/", "*.tmp"),
    # Markdown is left to the ordinary merge, since a union drops repeated lines such as closing tags.
    ".agent/.gitattributes": ("episodic/*.jsonl merge=union text eol=lf", "semantic/LESSONS.md text eol=lf"),
}
_FIRST_CONTENT = {
    LOG: "",
    PREFERENCES: "<!-- How you like to work. Git ignores this file, and dreamhooks never mines it. -->\n",
}


def init_agent_dir(project: Project) -> list[str]:
    """Returns the files that it created or added to."""
    paths = {name: agent_path(project, name) for name in (*_FOLDERS, *_RULES, *_FIRST_CONTENT)}
    for folder in _FOLDERS:
        os.makedirs(paths[folder], exist_ok=True)
    changed = [name for name, rules in _RULES.items() if _add_rules(paths[name], rules)]
    for name, content in _FIRST_CONTENT.items():
        if not os.path.exists(paths[name]):
            append_file(paths[name], content.encode(), mode=0o600 if name == PREFERENCES else 0o666)
            changed.append(name)
    return changed


def _add_rules(path: str, rules: tuple[str, ...]) -> bool:
    saved = read_text(path)
    text = saved.text if saved else ""
    present = {line.strip() for line in text.split("\n")}
    missing = "".join(f"{rule}\n" for rule in rules if rule not in present)
    if missing:
        opening = "\n" if text and not text.endswith("\n") else ""
        append_file(path, (opening + missing).encode(saved.encoding if saved else "utf-8"), mode=0o666)
    return bool(missing)
