"""The help pages: the everyday commands, all commands by purpose, and examples."""

from typing import Any

from typer.core import TyperGroup

from dreamhooks._core.errors import spell

SHOW_ALL = "dreamhooks.show_all"  # a key of the context's `meta`
EVERYDAY = {
    "To learn from your sessions": {
        "dream": "Find the lessons in this project's sessions",
        "review": "Approve or reject what a dream proposes",
    },
    "To teach it yourself": {
        "remember": "Store a rule or a fact",
        "guard": "Stop the tool calls that break a rule",
    },
    "To see what it knows": {
        "search": "Find memories, past conversations and commits",
        "status": "Show what is waiting and what was spent",
        "ui": "Open the dashboard",
    },
    "To take something back": {"forget": "Drop a memory, or erase a session"},
}
PURPOSES = {
    "Learn": ("dream", "run"),
    "Look": (
        "status",
        "why",
        "recent",
        "brief",
        "list",
        "show",
        "search",
        "transcripts",
        "log",
        "audit",
        "impact",
        "mural",
        "profile",
        "ui",
    ),
    "Change": ("remember", "note", "edit", "pin", "forget", "restore", "guard"),
    "Decide": ("review", "apply", "reject", "undo"),
    "Exchange": ("init", "share", "import", "export", "mcp"),
    "Keep out": ("off", "on", "private"),
    "Set up": ("config", "schedule", "doctor", "reset"),
}
EXAMPLES = {
    "": ("dream", 'remember "Use pnpm, not npm"', "brief", "search --help"),
    "dream": ("dream --dry-run", "dream --since 24h", "dream --backlog"),
    "run": ("run verify", "run consolidate --force"),
    "status": ("status", "status --json"),
    "why": ("why", "why 8c82c7b5"),
    "recent": ("recent", "recent --since 2026-03-03 --until 2026-03-03"),
    "brief": ("brief --max-bytes 2000", "brief --sections learnings"),
    "list": ("list --kind rule", "list --status forgotten"),
    "show": ("show 7m4e",),
    "search": ("search release changeset",),
    "transcripts": ("transcripts --show", "transcripts --adopt"),
    "log": ("log", "log 12"),
    "audit": ("audit", "audit --json"),
    "impact": ("impact", "impact --json"),
    "mural": ("mural --output mural.png",),
    "profile": ("profile", "profile erase"),
    "ui": ("ui", "ui --no-browser --port 8765", "ui --stop"),
    "remember": ('remember "Prices are integer cents"', 'remember --kind gotcha "The cache ignores TTL=0"'),
    "note": ('note "Drop the shim" --when "v2.0 is tagged"',),
    "edit": ('edit 7m4e "Releases are patches while in beta"',),
    "pin": ("pin 7m4e", "pin --off 7m4e"),
    "forget": ("forget 7m4e g9bg", "forget this session"),
    "restore": ("restore 7m4e",),
    "guard": ('guard add "Use pnpm, not npm"', 'guard test "npm install"', "guard pause all"),
    "review": ("review", "review --list"),
    "apply": ("apply 1 3",),
    "reject": ("reject 2",),
    "undo": ("undo", "undo 12"),
    "init": ("init",),
    "share": ("share 7m4e",),
    "import": ("import NOTES.md --dry-run",),
    "export": ("export memories.jsonl", "export --format markdown"),
    "mcp": ("mcp",),
    "off": ("off",),
    "on": ("on",),
    "private": ("private",),
    "config": ("config set consent true", 'config set tasks.verify.schedule "0 12 * * *"'),
    "schedule": ("schedule", "schedule install"),
    "doctor": ("doctor --repair", "doctor --launcher"),
    "reset": ("reset", "reset --everything"),
}


class ByPurpose(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        if ctx.meta.get(SHOW_ALL):
            self._format_all(formatter)
            return
        for wish, commands in EVERYDAY.items():
            with formatter.section(wish):
                formatter.write_dl([(name.ljust(8), text) for name, text in commands.items()])
        everyday = {name for commands in EVERYDAY.values() for name in commands}
        with formatter.section("More commands"):
            formatter.write_text(", ".join(sorted(set(self.commands) - everyday)))
            formatter.write_text(spell("`dreamhooks help all` says what each does."))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Writes the commands first, since they are what a newcomer looks for."""
        self.format_commands(ctx, formatter)
        with formatter.section("Options"):
            formatter.write_dl(
                list(filter(None, (each.get_help_record(ctx) for each in self.get_params(ctx))))
            )

    def _format_all(self, formatter: Any) -> None:
        placed = {name for names in PURPOSES.values() for name in names}
        for purpose, names in (PURPOSES | {"More": tuple(set(self.commands) - placed)}).items():
            rows = [
                (name.ljust(11), _first_sentence(self.commands[name].help))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(purpose):
                    formatter.write_dl(rows)


def add_examples(root: Any) -> None:
    for name, command in {"": root, **root.commands}.items():
        if lines := [spell(f"`dreamhooks {example}`").strip("`") for example in EXAMPLES.get(name, ())]:
            command.epilog = "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _first_sentence(text: str | None) -> str:
    return " ".join((text or "").split()).partition(". ")[0].rstrip(".")
