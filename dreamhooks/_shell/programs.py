"""Which programs a command line starts, and with what. Light enough for the hooks."""

from dreamhooks._shell.runners import PACKAGE_RUNNERS, SHORT_RUNNERS, WRAPPERS
from dreamhooks._shell.syntax import KEYWORDS, SHELLS

_MAX_WRAPPERS = 8
# The options that take the next word as their value, by program or by program and subcommand.
_VALUED = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C -S --unset --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "gtimeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "xargs": "-I -n -P -L -d -E -s -a -J",
    "exec": "-a",
    "watch": "-n",
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
    "git tag": "-m -F -u --message",
    "git merge": "-m -F -s -X --message",
    "git stash": "-m --message",
    "git log": "-S -G -n --grep",
    "git grep": "-e",
    "gh": "-R --repo",
    "gh pr": "-t -b -R --title --body --repo",
    "gh issue": "-t -b -R --title --body --repo",
    "npm": "-C -w --prefix --workspace --registry --loglevel --cache",
    "pnpm": "-C -F --dir --filter --reporter",
    "yarn": "--cwd",
    "bun": "-F --cwd --filter",
    "uv": "--directory --project --python",
    "pip": "--python --proxy",
    "poetry": "-C -P --directory --project",
    "cargo": "-C -Z --config --color",
    "go": "-C",
    "make": "-C -f",
    "docker": "-H -c -l --host --context --config --log-level",
    "docker-compose": "-f -p --file --project-name --profile",
    "kubectl": "-n -s --namespace --context --kubeconfig --cluster",
    "helm": "-n --namespace --kube-context",
    "aws": "--profile --region --output",
}
_MOST_TARGETS = 20
# The subcommands of the short runners.
_THEIR_OWN = """add audit bin build cache config create dedupe deploy dev env fetch help i import info init install
    link list ls node npm outdated pack patch prune publish remove rm run set setup start store test unlink up
    update upgrade version why workspace"""
_VALUED_IN_RUNNERS = """-p --package --python -w --with --with-editable --with-requirements --from --spec --extra
    --no-extra --group --no-group --only-group --env-file --index --default-index --directory --project"""
# Spellings of one subcommand or flag, by program or by program and subcommand.
_SYNONYMS = {
    "npm": "install|i|add uninstall|remove|rm run|run-script test|t --global|-g --save-dev|-D",
    "pnpm": "install|i remove|rm --global|-g --save-dev|-D",
    "bun": "install|i",
    "rm": "--recursive|-r|-R --force|-f",
    "git push": "--force|-f --delete|-d",
    "git commit": "--no-verify|-n --all|-a",
    "git add": "--all|-A --force|-f",
    "git clean": "--force|-f",
    "docker compose": "--volumes|-v",
    "docker-compose down": "--volumes|-v",
}
# Their long options have one dash, so `-name` is not four letters.
_ONE_DASH = frozenset({"find", "go", "java", "javac", "terraform", "ffmpeg", "xcodebuild", "gcc", "clang"})


def unwrapped(words: list[str], *, behind_runners: bool = False) -> list[list[str]]:
    """The programs of one simple command, the outermost first: of `sudo tee a`, `sudo tee a` and `tee a`."""
    chain: list[list[str]] = []
    for _ in range(_MAX_WRAPPERS):
        start = next((at for at, word in enumerate(words) if not _precedes_program(word)), None)
        if start is None:
            break
        name, arguments = _bare_name(words[start]), words[start + 1 :]
        chain.append([name, *arguments])
        words = _wrapped(name, arguments) or (_run_by_runner(name, arguments) if behind_runners else [])
    return chain


def split_arguments(name: str, arguments: list[str]) -> tuple[list[str], set[str]]:
    """The operands in order, and the flags. `-rf` is also `-r` and `-f`; an option's value is neither."""
    operands: list[str] = []
    flags: set[str] = set()
    valued = _VALUED.get(name, "").split()
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("-") and word != "-":
            flags |= {word, word.partition("=")[0]}
            if word in valued or _read_cluster(name, word, valued, flags):
                flags.add(f"{word}={next(rest, '')}")
        elif operands[:1] == ["push"] and name == "git":
            flags |= {"--force"} if word.startswith("+") else set()
            changed = word.rpartition(":")[2]  # of `HEAD:main`
            operands.append(changed.lstrip("+").removeprefix("refs/heads/"))
        elif operands:
            operands.append(word)
        elif not word.startswith("+"):  # cargo's toolchain
            operands.append(word)
            valued = _VALUED.get(f"{name} {word}", "").split() or ([] if name == "git" else valued)
    return operands, flags


def with_synonyms(words: set[str], name: str, subcommand: str = "") -> set[str]:
    listed = f"{_SYNONYMS.get(name, '')} {_SYNONYMS.get(f'{name} {subcommand}', '')}"
    groups = (group.split("|") for group in listed.split())
    return words.union(*(group for group in groups if not words.isdisjoint(group)))


def script_spellings(name: str, operands: list[str]) -> list[list[str]]:
    """The operands in each spelling that runs the same script: `pnpm lint` is `pnpm run lint`."""
    if name == "make":  # it runs each of its targets
        return [operands[at:] for at in range(min(len(operands), _MOST_TARGETS) or 1)]
    bare = operands[1:] if operands[:1] == ["run"] else operands
    if bare[:1] == ["test"]:  # `bun test` is a runner of its own
        is_script = name in ("npm", "pnpm", "yarn")
    else:
        is_script = name in SHORT_RUNNERS and bool(bare) and bare[0] not in _THEIR_OWN.split()
    return [bare, ["run", *bare]] if is_script else [operands]


def guessed_program(name: str, arguments: list[str]) -> list[str]:
    """What a program that we do not know may start, as in `doppler run -- make test`."""
    if name in _VALUED or name in SHELLS or name in WRAPPERS:
        return []
    if name.startswith("python"):
        return arguments[1:] if arguments[:1] == ["-m"] else []
    return arguments[arguments.index("--") + 1 :] if "--" in arguments else arguments


def takes_values(name: str, subcommand: str) -> bool:
    """Whether that subcommand has options with free text, such as a message."""
    return f"{name} {subcommand}" in _VALUED


def has_clusters(name: str) -> bool:
    return name not in _ONE_DASH


def _run_by_runner(name: str, arguments: list[str]) -> list[str]:
    """What a runner starts: `prisma db push` for `npx -y prisma@6 db push`."""
    valued = f"{_VALUED.get(name, '')} {_VALUED_IN_RUNNERS}".split()
    rest = _after_options(arguments, valued)
    if rest and f"{name} {rest[0]}" in PACKAGE_RUNNERS:
        rest = _after_options(rest[1:], valued)
    elif name not in PACKAGE_RUNNERS and (
        name not in SHORT_RUNNERS or set(rest[:1]) <= {*_THEIR_OWN.split()}
    ):
        rest = []
    return [_bare_name(rest[0]).partition("@")[0], *rest[1:]] if rest else []


def _read_cluster(name: str, word: str, valued: list[str], flags: set[str]) -> bool:
    """Adds the letters of `-am` as flags, and says whether the last one still needs its value."""
    if word[1] != "-" and has_clusters(name):
        for end, letter in enumerate(word[1:], 2):
            if not letter.isalpha():
                break
            flags.add(f"-{letter}")
            if f"-{letter}" in valued:
                return end == len(word)
    return False


def _precedes_program(word: str) -> bool:
    variable, is_assignment, _ = word.partition("=")
    return word in KEYWORDS or bool(is_assignment and variable.rstrip("+").isidentifier())


def _bare_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")


def inner_script(name: str, arguments: list[str]) -> str:
    if name == "eval":
        return " ".join(arguments)
    for at, word in enumerate(arguments[:-1] if name in SHELLS else ()):
        if word.startswith("-") and word[1:].isalpha() and "c" in word:
            return arguments[at + 1]
        if not word.startswith("-") and not (at and arguments[at - 1].endswith("o")):  # -o pipefail
            break
    return ""


def _wrapped(name: str, arguments: list[str]) -> list[str]:
    for at, word in enumerate(arguments if name == "find" or name.startswith("python") else ()):
        if word in ("-exec", "-execdir") if name == "find" else arguments[at : at + 2] == ["-m", "pip"]:
            return arguments[at + 1 :]
        if name != "find" and (word in ("-c", "-m") or not word.startswith("-")):
            break
    if name not in WRAPPERS or (name == "command" and arguments[:1] in (["-v"], ["-V"])):
        return []
    return _after_options(arguments, _VALUED.get(name, "").split())[name.endswith("timeout") :]


def _after_options(arguments: list[str], valued: list[str]) -> list[str]:
    at = 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in valued else 1
    return arguments[at:]
