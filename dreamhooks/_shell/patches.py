"""Codex's patches, as the edits that Claude Code would have made. Light enough for the hooks."""

_OPENINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def edits_in_patch(patch: str) -> list[dict[str, str]]:
    """The arguments of an `Edit` for each file that the patch names."""
    files: list[tuple[str, list[str]]] = []
    for line in patch.split("\n"):
        if line.startswith(_OPENINGS):
            files.append((line.partition(": ")[2].strip(), []))
        elif files:
            files[-1][1].append(line)
    return [edit_of(path, lines) for path, lines in files]


def edit_of(path: str, diff: list[str]) -> dict[str, str]:
    old, new = ("\n".join(line[1:] for line in diff if line[:1] == sign) for sign in "-+")
    return {"file_path": path, "old_string": old, "new_string": new}
