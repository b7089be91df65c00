"""Which parts of a memory say what is there, and which only name what is not."""

import re

SPAN = re.compile(r"""`+([^`\n]+)`+|["“]([^"”\n]+)["”]|(?<!\w)['‘]([^'’\n]+)['’](?!\w)""")
_CLAUSE_END = re.compile(
    r"(?<!e\.g)(?<!i\.e)[.!?](?=\s|$)|[;\n—。；→]| -{1,2} |->|\b(?:but|because|since|so|unless|until|now)\b"
    r"|(?:[,:]|\band) +(?=(?:always |just |only )?(?:use|run|call|prefer|see|check|edit|put|it|we|they|the)\b)"
    r"|(?:[,:]|\band) +(?=(?:[^\s,]+ ){1,3}(?:is|=|has|defaults|lives|holds|sets|does|handles) )",
    re.IGNORECASE,
)
_DISOWNS_WHAT_FOLLOWS = re.compile(
    r"\b(?:never|not(?! only)|no(?! more than)|nor|cannot|dont|(?<!to )avoid\w*|stop using|without|instead of"
    r"|rather than|formerly|previously|used to be|(?:renamed|moved|migrated|switched)(?: \w+)? from|replaces"
    r"|replacing|supersedes|(?:the|an) (?:old|former|legacy|deprecated)|removed|deleted|dropped|got rid of"
    r"|such as|(?<!looks )like|for (?:example|instance)|examples?|eg)\b(?!-)"
    r"|n['’]t\b|\be\.g\b|\(was\b",
    re.IGNORECASE,
)
# In "never push without `make lint`" the second negation asserts again.
_ASSERTS_AGAIN = re.compile(
    r"\b(?:without|before|except|other than|outside|in favou?r of|must|exceed|than"
    r"|by \w+ing|(?:is|are) \w+ed (?:by|in))\b",
    re.IGNORECASE,
)
_TAKES_FOR_GRANTED = re.compile(
    r" (?:forget|change|skip|raise|lower|increase|decrease|edit|modify|touch|set \S+ (?:above|below|higher|lower))\b",
    re.IGNORECASE,
)
_DISOWNS_WHAT_PRECEDES = re.compile(
    r"\b(?:(?:is|are|was|were|been|be|got)(?: \w+ly)? (?:removed|deleted|dropped|gone|deprecated|obsolete"
    r"|dead|forbidden|banned|unused|retired|legacy|replaced|renamed|superseded|moved"
    r"|going away|not (?:used|allowed))"
    r"|no longer|(?:does|do) ?n[o'’]t exist|used to (?:be|have|live|hold)|must (?:not|never) be used)\b",
    re.IGNORECASE,
)
_REPLACEMENT = re.compile(
    r"\b(?:replaced|renamed|moved|migrated|switched)\b(.+?)\b(?:with|by|to)\b", re.IGNORECASE
)


def asserted_text(text: str) -> str:
    """The text without what it calls absent, forbidden, former or an example."""
    masked = SPAN.sub(lambda span: "x" * len(span[0]), text)
    masked = re.sub(r"(?<!\S)\S*\w[/_.]\w\S*\w", lambda code: "x" * len(code[0]), masked)
    kept = list(text)
    for start, end in _disowned(masked):
        kept[start:end] = " " * (end - start)
    return "".join(kept)


def _disowned(masked: str) -> list[tuple[int, int]]:
    found = []
    start = 0
    for end in [*(match.end() for match in _CLAUSE_END.finditer(masked)), len(masked)]:
        replacement = _REPLACEMENT.search(masked, start, end)
        if replacement:
            found.append(replacement.span(1))
        after = _DISOWNS_WHAT_PRECEDES.search(masked, start, end)
        if after:
            found.append((start, after.end()))
        position = after.end() if after else start
        while signal := _DISOWNS_WHAT_FOLLOWS.search(masked, position, end):
            position = _end_of_reach(masked, signal, end)
            found.append((signal.start(), position))
        start = end
    return found


def _end_of_reach(masked: str, signal: re.Match[str], end: int) -> int:
    if _TAKES_FOR_GRANTED.match(masked, signal.end()):
        return signal.end()
    again = _ASSERTS_AGAIN.search(masked, signal.end(), end)
    end = again.end() if again else end
    depth = 0
    for position in range(signal.end(), end):
        depth += (masked[position] == "(") - (masked[position] == ")")
        if depth < 0:
            return position
    return end
