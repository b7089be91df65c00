"""Turns any text into the terms that are searched for."""

from dreamhooks._text.terms import is_lone_character, key_terms, split_terms

MAX_QUERY_CHARS = 10_000
_MOST_TERMS = 64


def query_terms(query: str) -> list[str]:
    """The terms to search for. Stop words and lone characters count only in a query that has nothing else."""
    query = query[:MAX_QUERY_CHARS]
    terms = key_terms(query) or list(dict.fromkeys(split_terms(query)))
    return ([term for term in terms if not is_lone_character(term)] or terms)[:_MOST_TERMS]


def match_expression(query: str) -> str:
    """Any text as an FTS5 query for any of its words."""
    return " OR ".join(map(phrase_of, query_terms(query)))


def phrase_of(term: str) -> str:
    """A term as an FTS5 query. It is quoted, so that it is not read as syntax."""
    return f'"{term}"' + "*" * is_lone_character(term)
