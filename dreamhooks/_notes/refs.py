"""What git knows about the branches and tags that notes wait for."""

import fnmatch
import re

from dreamhooks._core.git import USUAL_MAIN_BRANCHES, run_git

_MOST_COMMITS = "--max-count=200"


def commit_of(root: str, name: str) -> str:
    return (run_git(root, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}") or "").strip()


def all_tags(root: str) -> list[str]:
    """The repository's tags, newest first."""
    return (run_git(root, "tag", "--list", "--sort=-creatordate") or "").split()


def all_branches(root: str) -> dict[str, str]:
    """The tip of each branch. A remote's branch goes by its short name too, unless a local one has it."""
    listing = run_git(root, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    tips: dict[str, str] = {}
    for ref, tip in (line.split(" ") for line in (listing or "").splitlines()):
        _, kind, name = ref.split("/", 2)
        if name.endswith("/HEAD"):
            continue
        tips.setdefault(name, tip)
        if kind == "remotes":
            tips.setdefault(name.partition("/")[2], tip)
    return tips


def matching_tag(tags: list[str], pattern: str, least: str) -> str:
    """A pattern without wildcards that is a version matches however that is spelled: 2.0, v2.0.0."""
    for tag in tags:
        version = _version(tag)
        matches = fnmatch.fnmatchcase(tag, pattern) or (version and version == _version(pattern))
        if matches and (not least or (version and version >= _version(least))):
            return tag
    return ""


def main_branch(root: str) -> str:
    remote = run_git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = (name for name in USUAL_MAIN_BRANCHES if commit_of(root, f"refs/heads/{name}"))
    return remote.strip().removeprefix("origin/") or next(usual, "main")


def is_merged(root: str, branch: str, into: str, noted_tip: str) -> bool:
    """Whether the branch went in by a merge, a fast-forward, a rebase or a squash.

    `noted_tip` stands in for a deleted branch.
    """
    current = all_branches(root).get(branch, "")
    tip = current or noted_tip
    for target in filter(None, (commit_of(root, name) for name in (into, f"origin/{into}"))):
        if not current and _merge_names(root, branch, target):
            return True
        base = (run_git(root, "merge-base", tip, target) or "").strip() if tip else ""
        if base and (
            _had_own_work(root, branch, tip, target, noted_tip)
            if base == tip
            else _was_copied(root, base, tip, target)
        ):
            return True
    return False


def unmerged_tip(root: str, tip: str, into: str) -> str:
    """The tip, if it has commits that the target lacks."""
    return tip if tip and run_git(root, "merge-base", "--is-ancestor", tip, into) is None else ""


def _merge_names(root: str, branch: str, target: str) -> bool:
    subjects = run_git(root, "log", "--merges", "--format=%s", _MOST_COMMITS, target, "--") or ""
    pattern = rf"^Merge (?:.*branch '(?:origin/)?|pull request .* from [^/\s]+/){re.escape(branch)}(?:'|$)"
    return bool(re.search(pattern, subjects, re.MULTILINE))


def _had_own_work(root: str, branch: str, tip: str, target: str, noted_tip: str) -> bool:
    """Whether the branch had commits of its own.

    A branch that was only just created is an ancestor of its target too.
    """
    reflog = run_git(root, "reflog", "show", "--format=%gs", f"refs/heads/{branch}", "--") or ""
    if noted_tip or re.search("^commit", reflog, re.MULTILINE):
        return True
    main_line = run_git(root, "rev-list", "--first-parent", "--parents", f"{tip}..{target}", "--") or ""
    return bool(main_line) and main_line.splitlines()[-1].split()[1:2] != [tip]


def _was_copied(root: str, base: str, tip: str, target: str) -> bool:
    cherries = run_git(root, "cherry", target, tip) or ""
    if cherries and "+" not in cherries:
        return True
    wanted = _changed_lines(run_git(root, "diff", "-U0", base, tip, "--") or "")
    log = run_git(root, "log", "-p", "-U0", "--format=%x00", _MOST_COMMITS, f"{base}..{target}", "--") or ""
    return bool(wanted) and any(_changed_lines(patch) == wanted for patch in log.split("\0"))


def _changed_lines(patch: str) -> list[str]:
    return [line for line in patch.splitlines() if line.startswith(("+", "-"))]


def _version(text: str) -> tuple[int, ...]:
    """The numbers of a version. Empty for a pre-release and for anything else that is no plain version."""
    if not re.fullmatch(r"v?\d{1,9}(?:\.\d{1,9})*", text):
        return ()
    return tuple(map(int, re.sub(r"(?:\.0+)+$", "", text.removeprefix("v")).split(".")))
