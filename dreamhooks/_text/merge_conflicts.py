"""What git leaves in a file that it could not merge."""

import re

CONFLICT_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?:\s|$)")
_NEXT_MARKERS = {">": "<", "<": "|=", "|": "=", "=": ">"}


def conflict_sides(text: str) -> tuple[str, str] | None:
    """The file as each side of a merge had it, or None if it holds no whole conflict."""
    ours, theirs, conflicts, part = [], [], 0, ">"
    for line in text.split("\n"):
        marker = line[0] if CONFLICT_MARKER.match(line) else None
        if marker and marker in _NEXT_MARKERS[part]:
            part, conflicts = marker, conflicts + (marker == ">")
            continue
        if part in "><":
            ours.append(line)
        if part in ">=":
            theirs.append(line)
    return ("\n".join(ours), "\n".join(theirs)) if conflicts and part == ">" else None
