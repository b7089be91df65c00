"""The programs that start other programs. Light enough for the hooks."""

# They start the program that follows their own options.
_USUAL_WRAPPERS = {"sudo", "env", "time", "timeout", "gtimeout", "exec"}
WRAPPERS = frozenset(
    _USUAL_WRAPPERS
    | {
        "doas",
        "nice",
        "nohup",
        "setsid",
        "stdbuf",
        "xargs",
        "command",
        "caffeinate",
        "watch",
        "corepack",
        "cross-env",
        "rtk",
    }
)
# They start a package's program. A rule often prescribes them, as in "npx tsc, not tsc".
DEPENDENCY_RUNNERS = frozenset(
    {"npx", "bunx", "npm exec", "pnpm exec", "yarn exec", "bun x", "bundle exec"}
    | {"uv run", "poetry run", "pdm run", "pipenv run", "hatch run"}
)
PACKAGE_RUNNERS = DEPENDENCY_RUNNERS | {"pnpx", "pnpm dlx", "yarn dlx", "uvx", "pipx run"}  # these fetch it
# After these, a word that is not their own subcommand is a script or a package's program.
SHORT_RUNNERS = frozenset({"pnpm", "yarn", "bun"})
SCRIPT_RUNNERS = SHORT_RUNNERS | {"npm"}
_INTERPRETERS = {"node", "deno", "tsx", "ts-node", "python", "python3", "py", "bash", "sh", "zsh"}
_BUILD_TOOLS = {
    "make",
    "just",
    "task",
    "mise",
    "go",
    "cargo",
    "mix",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "pip",
    "pip3",
}
_CONTAINER_TOOLS = {"docker", "docker-compose", "compose", "podman"}

# What comes before the word that says what a command is for. Stored turns were paired by this set, so
# changing it has a model read some of them again.
STARTING_WORDS = frozenset(
    {word for runner in PACKAGE_RUNNERS for word in runner.split()} - {"dlx", "pipx"}
) | {*_USUAL_WRAPPERS, *_INTERPRETERS, *_BUILD_TOOLS, *_CONTAINER_TOOLS}
