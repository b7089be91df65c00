"""Finds the person's own words in a prompt, at a cost that does not grow with its size."""

_EDGE = 1200  # characters read from each end of what is left
_REACH = 65_536  # how far a closing tag is looked for, from its opening and from the prompt's end
_MAX_BLOCKS = 16
_MAX_PROSE = 700

_BLOCKS = (
    ("<pasted_content", "</pasted_content"),
    ("<system-reminder", "</system-reminder"),
    ("<system_instruction", "</system_instruction"),
    ("<system-instruction", "</system-instruction"),
    ("<ide_", "</ide_"),
    ("```", "```"),
)
_CLIENT_MESSAGES = (
    "<task-notification",
    "<teammate-message",
    "<local-command-",
    "<command-",
    "<bash-",
    "<user-prompt-submit-hook",
    "[Request interrupted",
    "Caveat: The messages below",
    "This session is being continued from",
    "Implement the following plan:",
    "Base directory for this skill:",
    "Stop hook feedback:",
)
_LOG_OPENINGS = (
    *("$ ", "> ", "❯", "➜", "⎿", "⏺", "│", "|", "✗", "✖", "×", "✓", "{", "}", "//", "@@", "+", "---"),
    *("at ", 'File "', "Traceback", "npm ", "FAIL", "ERR", "WARN", "INFO", "DEBUG", "E  ", "\x1b"),
)
_LOG_MARKS = ("Error:", "error:", "Exception:", "warning:", "fatal:", "panic:", "ERROR", "error[", "error TS")


def own_words(text: str) -> str:
    """The start of what the person wrote, without pastes, code, logs and the client's additions."""
    prose = _outside_blocks(text).strip()
    if prose.startswith(_CLIENT_MESSAGES):
        return ""
    if prose.startswith("/"):
        command = prose.split(None, 1)[0]
        if command.count("/") == 1:
            prose = prose[len(command) :]
    lines = (_without_log(line.strip()) for line in prose.splitlines())
    return "\n".join(filter(None, lines))[:_MAX_PROSE]


def _outside_blocks(text: str) -> str:
    kept, position = [], 0
    for _ in range(_MAX_BLOCKS):
        window = text[position : position + _EDGE]
        openings = [(window.find(opening), opening, closing) for opening, closing in _BLOCKS]
        first = min((found for found in openings if found[0] >= 0), default=None)
        if first is None:
            kept.append(window)
            break
        offset, opening, closing = first
        kept.append(window[:offset])
        position = _after_block(text, position + offset + len(opening), closing)
    return "\n".join(kept)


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
    if sum(map(str.isdigit, line[:12])) >= 6:  # a timestamp
        return ""
    for mark in _LOG_MARKS:
        line = line.partition(mark)[0]
    return line
