"""List prices, for reserving budget before a call and for receipts where the server names no cost."""

DEFAULT_MODEL = "claude-haiku-5-5"
ALIASES = {
    "haiku": DEFAULT_MODEL,
    "sonnet": "claude-sonnet-5-6",
    "opus": "claude-opus-5-6",
    "fable": "claude-fable-5-2",
}

# Dollars per million tokens in and out, as Claude Code 2.1.358 reckons them.
_PRICES = {
    "claude-haiku-5-5": (0.1, 0.5),
    "claude-haiku-4-5": (1.0, 5.0),
    "claude-sonnet-5-6": (2.0, 10.0),
    "claude-sonnet-4-6": (3.0, 15.0),
    "claude-opus-5-6": (4.0, 20.0),
    "claude-opus-4-7": (5.0, 25.0),
    "claude-fable-5-2": (8.0, 40.0),
}
# Dearer than any listed model, so that a dollar budget errs on the safe side.
_UNKNOWN_PRICE = (15.0, 75.0)
_LONG_PROMPT_TOKENS = 100_000
_LONG_PROMPT_PRICES = {"claude-haiku-5-5": (0.5, 2.5)}


def dollars(model: str, input_tokens: int, output_tokens: int) -> float:
    model = ALIASES.get(model, model)
    prices = _PRICES | _LONG_PROMPT_PRICES if input_tokens > _LONG_PROMPT_TOKENS else _PRICES
    # Providers add a region before the name, or a date after it.
    price_in, price_out = next((price for name, price in prices.items() if name in model), _UNKNOWN_PRICE)
    return (input_tokens * price_in + output_tokens * price_out) / 1_000_000
