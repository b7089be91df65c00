import pytest

from dreamhooks._search.stems import stems_by_term
from dreamhooks._text.subject_words import root


@pytest.mark.parametrize(
    "forms",
    [
        "retry retries retried",
        "cache caching cached",
        "commit committed commits",
        "class classes",
        "run running",
        "install installed",
        "call called calls",
    ],
)
def test_both_reducers_join_the_forms_of_a_word(forms):
    words = forms.split()
    [start] = set(map(root, words))
    assert all(word.startswith(start) for word in words)
    assert len(set(stems_by_term(words).values())) == 1
