"""Just enough shell to tell whether two commands try to do the same thing.

The guards' parser would not do: these commands may be cut short, and a lesson quotes their words as typed.
"""

import re

from dreamhooks._shell.runners import SCRIPT_RUNNERS, STARTING_WORDS

# They look, or arrange what follows. Their failure is an answer, not a mistake.
PROBES = frozenset(
    """
    cd ls cat head tail grep egrep rg find fd which type command test [ [[ echo printf pwd wc sort uniq tr
    cut awk sed jq tee xargs stat file tree du df diff ps pgrep pkill kill lsof sleep true false exit date
    export set source . for while if then else do done fi mkdir rm cp mv touch
    """.split()  # noqa: SIM905
)
_TEST_RUNNERS = frozenset({"pytest", "unittest", "jest", "vitest", "mocha", "rspec"})
_WITH_SUBCOMMANDS = frozenset({"git", "gh", "kubectl", "terraform", "nix", "brew", "aws", "gcloud"})

_MAX_COMMAND_CHARS = 2000
_TOKEN = re.compile(r"""\d?>&\d|&>|&&|\|\||[;|&\n]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;|&])+""", re.S)
_REDIRECT = re.compile(r"[\d&]?[<>]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def steps(command: str) -> list[list[str]]:
    """The words of each step of a command, without redirections or what its output is piped to."""
    script = command[:_MAX_COMMAND_CHARS].partition("<<")[0].replace("\\\n", " ").replace("2>&1", "")
    found: list[list[str]] = [[]]
    skipping = False
    for token in _TOKEN.findall(script):
        if token in ("&&", "||", ";", "&", "\n"):
            found.append([])
            skipping = False
        elif token == "|" or token[0] == "#" or _REDIRECT.match(token):
            skipping = True
        elif not skipping:
            found[-1].append(token)
    return [words for words in found if words]


def is_assignment(word: str) -> bool:
    return bool(_ASSIGNMENT.match(word))


def program(word: str) -> str:
    return word.rpartition("/")[2]


def goal(words: list[str]) -> str:
    """What a step is for, whatever starts it: "tests" for `npm run test` and `CI=1 uv run pytest -x`."""
    if "--" in words[2:-1] and words[1] in ("run", "exec") and words[0] not in SCRIPT_RUNNERS:
        words = words[words.index("--") + 1 :]
    names = [program(word) for word in words if word[0] not in "-@0123456789'\"" and not is_assignment(word)]
    for index, name in enumerate(names):
        if name in _WITH_SUBCOMMANDS:
            return " ".join(names[index : index + (3 if name == "gh" else 2)])
        if name not in STARTING_WORDS:
            # On its own, `test` is the shell's probe.
            is_test = name in _TEST_RUNNERS or (index and name.partition(":")[0] == "test")
            return "tests" if is_test else name
    return names[-1] if names else ""
