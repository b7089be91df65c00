"""Finds the person's own words in a prompt, at a cost that does not grow with its size."""

_WINDOW = 1200  # characters read before each block, and at each end of the text after the last
_REACH = 131_072  # how far a closing tag is looked for, from its opening and from the prompt's end
_MAX_BLOCKS = 16
_MAX_OPENING = 450
_MAX_ENDING = 200

_BLOCKS = (
    ("<pasted_content", "</pasted_content"),
    ("<system-reminder", "</system-reminder"),
    ("<system_instruction", "</system_instruction"),
    ("<system-instruction", "</system-instruction"),
    ("<ide_", "</ide_"),
    ("<task-notification", "</task-notification"),
    ("```", "```"),
)
_CLIENT_MESSAGES = (
    "<task-notification",
    "<teammate-message",
    "Another Claude session sent a message",
    "<local-command-",
    "<command-",
    "<bash-",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Caveat: The messages below",
    "This session is being continued from",
    "Implement the following plan:",
    "Base directory for this skill:",
    "<ci-monitor-event",
    "<create-pr-command",
    "Operation stopped by hook",
    "Unknown skill:",
    "Unknown slash command",
    "Stop hook feedback",
)
_LOG_OPENINGS = (
    *("$ ", "> ", "❯", "➜", "⎿", "⏺", "│", "|", "✗", "✖", "×", "✓", "{", "}", "//", "@@", "+", "---"),
    *('File "', "Traceback", "npm ", "FAIL", "ERR", "WARN", "INFO", "DEBUG", "E  ", "\x1b"),
)
_LOG_MARKS = ("Error:", "error:", "Exception:", "warning:", "fatal:", "panic:", "ERROR", "error[", "error TS")


def own_words(text: str) -> tuple[str, str]:
    """The opening of what the person wrote and, if it runs on, its last line.

    Pastes, code, logs and the client's additions are left out.
    """
    prose = _outside_blocks(text).strip()
    if prose.startswith(_CLIENT_MESSAGES):
        return "", ""
    prose = prose.partition("\n<teammate-message")[0]
    if prose.startswith("/"):
        command = prose.split(None, 1)[0]
        if command.count("/") == 1:
            prose = prose[len(command) :]
    lines = [kept for line in prose.splitlines() if (kept := _without_log(line.strip()))]
    prose = "\n".join(lines)
    ending = lines[-1][-_MAX_ENDING:] if len(prose) > _MAX_OPENING else ""
    return _without_names(prose[:_MAX_OPENING]), _without_names(ending)


def _without_names(prose: str) -> str:
    """The text without inline code, paths and addresses: `fail` and src/wrong.py complain of nothing."""
    parts = prose.split("`")
    if len(parts) % 2 and "`t " not in prose:  # some keyboards make an apostrophe a backtick
        prose = "_".join(parts[::2])
    if "/" in prose:
        lines = [line.split() for line in prose.splitlines()]
        prose = "\n".join(" ".join("_" if "/" in w and w.isascii() else w for w in line) for line in lines)
    return prose


def _outside_blocks(text: str) -> str:
    kept, position = [], 0
    for _ in range(_MAX_BLOCKS):
        window = text[position : position + _WINDOW]
        openings = [(window.find(opening), opening, closing) for opening, closing in _BLOCKS]
        first = min((found for found in openings if found[0] >= 0), default=None)
        if first is None:
            kept.append(window + _tail(text, position + _WINDOW))
            break
        offset, opening, closing = first
        kept.append(window[:offset])
        position = _after_block(text, position + offset + len(opening), closing)
    return "\n".join(kept)


def _tail(text: str, start: int) -> str:
    """The end of the text, after any block that closes in it."""
    tail = text[max(start, len(text) - _WINDOW) :]
    for opening, closing in _BLOCKS:
        if closing in tail:
            tail = tail[_after_block(tail, tail.rfind(closing), closing) :]
        tail = tail.partition(opening)[0]
    return tail if len(tail) == len(text) - start else f"\n{tail}"


def _after_block(text: str, start: int, closing: str) -> int:
    end = text.find(closing, start, start + _REACH)
    if end < 0:
        end = text.find(closing, max(start, len(text) - _REACH))
    if end < 0:
        return len(text)
    end += len(closing)
    return max(end, text.find(">", end, end + 80) + 1) if closing.startswith("<") else end


def _without_log(line: str) -> str:
    if line.startswith(_LOG_OPENINGS) or line.endswith(("{", ");")):
        return ""
    if line.startswith("at ") and line.rstrip(")")[-1].isdigit():  # a stack frame
        return ""
    if sum(map(str.isdigit, line[:12])) >= 6:  # a timestamp
        return ""
    for mark in _LOG_MARKS:
        line = "".join(line.partition(mark)[:2])  # what leads up to a quoted error is the person's
    return line
