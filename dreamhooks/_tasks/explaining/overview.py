"""A repository at a glance, for a model that has to find its way: its layout, and what has changed."""

from collections import defaultdict

from dreamhooks._core.documents import DOCUMENTS
from dreamhooks._core.git import run_git
from dreamhooks._core.project import Project
from dreamhooks._freshness.syntax import is_test
from dreamhooks._sources.code.commits import read_commits
from dreamhooks._tasks.explaining.code_reader import CodeReader
from dreamhooks._text.prompting import shorten

_MOST_COMMITS = 60
_LAYOUT_CHARS, _CHANGES_CHARS = 12_000, 6_000
_NOT_NEWS = (".", *(f":(exclude){name}" for name in (*DOCUMENTS, ".agent")))
_INTRODUCTIONS = ("README.md", "README.rst", "README", "CLAUDE.md", "AGENTS.md")
_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml", "go.mod", "pom.xml", "Gemfile", "Makefile")


def latest_commit(project: Project) -> str:
    """The last that changed more than the documents and our own files, or "" without git."""
    printed = run_git(project.root, "log", "-1", "--format=%H", "--", *_NOT_NEWS) if project.git_dir else ""
    return (printed or "").strip()


def changes_since(project: Project, commit: str) -> str | None:
    """The commits and the files they changed. Empty if the files are the same; None if git lacks that commit."""
    files = run_git(project.root, "diff", "--name-status", "-M", commit, "HEAD", "--", *_NOT_NEWS)
    if not files:
        return files
    commits = read_commits(project.root, f"-{_MOST_COMMITS}", "--no-merges", f"{commit}..HEAD")
    subjects = "\n".join(shorten(each.subject, 160) for each in commits or ())
    # What was added, moved or deleted tells most about a layout, so it is the last to be cut.
    ordered = sorted(files.splitlines(), key=lambda line: (is_test(line.split("\t")[-1]), line[0] == "M"))
    return f"Commits, newest first:\n{subjects}\nFiles:\n" + shorten("\n".join(ordered), _CHANGES_CHARS)


def described_files(reader: CodeReader) -> list[str]:
    return [path for path in reader.files if path not in DOCUMENTS and not path.startswith(".agent/")]


def layout(reader: CodeReader) -> str:
    """A line for each folder. In a large repository, fewer names of each, and then only the shallow folders."""
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for path in described_files(reader):
        folder, _, name = path.rpartition("/")
        folders[folder].append(name)
    for most_names in (40, 16, 8, 3):
        lines = {folder: _folder_line(folder, names, most_names) for folder, names in folders.items()}
        if sum(map(len, lines.values())) <= _LAYOUT_CHARS:
            break
    kept, room = [], _LAYOUT_CHARS
    for folder in sorted(lines, key=lambda folder: (folder.count("/"), folder)):
        room -= len(lines[folder])
        kept += [folder] if room >= 0 else []
    more = [f"and {len(lines) - len(kept)} more folders"] if len(kept) < len(lines) else []
    return "\n".join([*(lines[folder] for folder in sorted(kept)), *more])


def show_introductions(reader: CodeReader) -> None:
    for name in (*_INTRODUCTIONS, *_MANIFESTS):
        if name in reader.files:
            for start in (0, 30, 60):
                reader.show(name, range(start, start + 30), 700)


def _folder_line(folder: str, names: list[str], most: int) -> str:
    most = max(most, 40) if not folder else min(most, 3) if is_test(f"{folder}/") else most
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"{folder or '.'}/: {' '.join(names[:most])}{more}"
