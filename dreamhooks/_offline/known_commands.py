"""Recognises a command in prose, and knows its other spellings."""

import re

# They are also plain words, so they count only where a command is expected.
_WORDS = frozenset(
    "go make just find cat black node bundle curl touch kill less top head tail task nose".split()  # noqa: SIM905
)
PROGRAMS = _WORDS | frozenset(
    """
    npm npx pnpm pnpx yarn bun bunx deno tsc tsx ts-node jest vitest mocha eslint prettier biome webpack vite
    python python2 python3 pip pip3 pipx pipenv poetry pdm uv uvx conda pytest tox ruff flake8 isort pylint mypy
    cargo rustc gofmt mvn gradle gem rake rails composer php dotnet swift xcodebuild cmake bazel nix brew apt
    apt-get docker docker-compose podman kubectl helm terraform tofu aws gcloud git gh svn jj prisma psql
    sudo rm sed awk grep rg fd wget chmod ssh scp rsync pkill killall cypress playwright mise
    """.split()  # noqa: SIM905
)
_SUBCOMMANDS = frozenset(
    """
    install uninstall i ci add remove update upgrade audit run exec test build dev start lint format publish
    push pull commit merge rebase reset checkout switch restore stash clean cherry-pick revert tag apply destroy
    delete compose up down prune system pr create migrate db deploy get sync fmt link
    """.split()  # noqa: SIM905
)
_QUOTED = re.compile(r"`([^`]{1,200})`|\"([^\"]{1,200})\"")
_WORD = re.compile(r" ?(\.(?=[ ,]|\.?$)|[\w-](?:[\w.:/=-]*\w)?)")
# The matcher knows the synonyms of subcommands and flags. These it cannot assume: "python3, not python".
_OTHER_NAMES = {"pip": "pip3", "python": "python3"}


def command_at(text: str, at: int, *, expected: bool, any_quoted: bool) -> tuple[str, int] | None:
    """The command that starts there, and where it ends."""
    if quoted := _QUOTED.match(text, at):
        words = (quoted[1] or quoted[2]).split()
        words = [word for word in words if not re.fullmatch(r"<.*>|\.\.\.|…", word)]
        is_command = words and (words[0] in PROGRAMS or (any_quoted and quoted[1]))
        return (" ".join(words), quoted.end()) if is_command else None
    first = _WORD.match(text, at)
    program = first[1].lower() if first else ""
    if not first or program not in PROGRAMS or (program in _WORDS and not expected):
        return None
    words, at = [program], first.end()
    while (word := _WORD.match(text, at)) and word[0][0] == " " and _continues(words, word[1]):
        words.append(word[1])
        at = word.end()
    return " ".join(words), at


def spellings(command: str, rest_of_rule: str) -> list[str]:
    """Patterns for the command. A spelling that the rule names elsewhere may be the one that it wants."""
    if command == "--no-verify":
        return ["git --no-verify", "git commit -n"]
    if command == "--force" and "--force-with-lease" in rest_of_rule:
        command = "git push --force"
    program, *words = command.split()
    other = _OTHER_NAMES.get(program)
    if other and other not in re.split(r"[\s`,.]+", rest_of_rule):
        program += f"|{other}"
    return [" ".join([program, *words])]


def _continues(words: list[str], word: str) -> bool:
    return word in _SUBCOMMANDS or bool(re.match(r"--?\w", word)) or (words[-1], word) == ("add", ".")
