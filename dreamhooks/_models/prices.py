"""List prices, for reserving budget before a call and for receipts where the server names no cost."""

import re

DEFAULT_MODEL = "claude-haiku-5-5"
ALIASES = {
    "haiku": DEFAULT_MODEL,
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}
CLOUD_ALIASES = {"haiku": "claude-haiku-4-5", "sonnet": "claude-sonnet-4-5", "opus": "claude-opus-4-6"}

# Dollars per million tokens in and out, as Claude Code 2.1.358 reckons them.
_PRICES = {
    "haiku-5-5": (0.1, 0.5),
    "haiku-4-5": (1.0, 5.0),
    **dict.fromkeys(("sonnet-5", "sonnet-5-5", "sonnet-5-6"), (2.0, 10.0)),
    "3-5-haiku": (0.8, 4.0),
    **dict.fromkeys(
        ("3-5-sonnet", "3-7-sonnet", "sonnet-4", "sonnet-4-0", "sonnet-4-5", "sonnet-4-6"), (3.0, 15.0)
    ),
    **dict.fromkeys(("opus-5-5", "opus-5-6"), (4.0, 20.0)),
    **dict.fromkeys(("opus-4-5", "opus-4-6", "opus-4-7", "opus-4-8", "opus-5"), (5.0, 25.0)),
    **dict.fromkeys(("fable-5-2", "mythos-5-2"), (8.0, 40.0)),
    **dict.fromkeys(("fable-5", "fable-5-1", "mythos-5", "mythos-5-1"), (10.0, 50.0)),
}
# Dearer than any listed model, so that a dollar budget errs on the safe side.
_UNKNOWN_PRICE = (15.0, 75.0)
_LONG_PROMPT_TOKENS = 100_000
_LONG_PROMPT_PRICES = {"haiku-5-5": (0.5, 2.5)}
# Providers add a region before the name or a date after it, and some write 4.5.
_NAME = re.compile(r"claude-([a-z]+(?:-\d\d?\b)+|3-\d-[a-z]+)")


def dollars(model: str, input_tokens: int, output_tokens: int) -> float:
    name = _NAME.search(ALIASES.get(model, model).lower().replace(".", "-"))
    prices = _PRICES | _LONG_PROMPT_PRICES if input_tokens > _LONG_PROMPT_TOKENS else _PRICES
    price_in, price_out = prices.get(name[1] if name else "", _UNKNOWN_PRICE)
    return (input_tokens * price_in + output_tokens * price_out) / 1_000_000


def who_pays(payer: str) -> str:
    """A back end's payer as a phrase: "paid by your Claude plan", or "at no charge (a local server)"."""
    return f"at no charge{payer.removeprefix('nobody')}" if payer.startswith("nobody") else f"paid by {payer}"
