"""Commands that take free text, in which a word may start with a dash but a mistyped option must not hide."""

import difflib
import re
from itertools import takewhile
from typing import Any

from typer.core import TyperCommand

from dreamhooks._core.errors import UsageError

_OPTION = re.compile(r"(--[A-Za-z][\w-]*|-[A-Za-z])(?:=\S*)?")


class FreeText(TyperCommand):
    """`remember never push with --force` is a sentence, and `remember --globl X` a slip."""

    ignore_unknown_options = True
    is_query = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self.refuse_slips(args)
        return super().parse_args(ctx, args)

    def refuse_slips(self, args: list[str]) -> None:
        """Raises for an unknown option before the text, outside its quotes, or close to a known one."""
        args = list(takewhile(lambda word: word != "--", args))
        options = [param for param in self.params if param.param_type_name == "option"]
        takes_value = {
            n: not getattr(p, "is_flag", False) for p in options for n in (*p.opts, *p.secondary_opts)
        }
        takes_value |= {"--help": False, "-h": False}
        words = [word for before, word in zip(["", *args], args, strict=False) if not takes_value.get(before)]
        words = [word for word in words if word.partition("=")[0] not in takes_value]
        text_starts = len(self.params) - len(options) - 1  # after an id, for one
        text = [word for word in words[text_starts:] if not _OPTION.fullmatch(word)]
        is_quoted = len(text) == 1 and " " in text[0]
        for at, word in enumerate(words):
            if not (match := _OPTION.fullmatch(word)):
                continue
            close = difflib.get_close_matches(match[1], takes_value, n=1, cutoff=0.8)
            is_slip = is_quoted or at <= text_starts
            if self.is_query:
                is_slip = len(words) > 1 and (is_slip or word.startswith("--"))
            if close or is_slip:
                guess = f"Did you mean {close[0]}? " if close else ""
                raise UsageError(
                    f"No such option: {match[1][:60]}.",
                    f"{guess}If it belongs to the text, put the whole text in quotes, or after `--`.",
                )


class Query(FreeText):
    """Search ignores dashes, so an unknown long option is a slip unless it is all that is searched for."""

    is_query = True
