from hypothesis import given, settings
from hypothesis import strategies as st

from dreamhooks.core import _prompting
from dreamhooks.recall.session._handover import one_line

PIECES = ["<", "</", "/", " ", "\n", ">", "a", "dreamhooks-recall", "System-Reminder", "user-profile"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_hooks_disarm_the_same_tags_as_everything_else(text):
    assert one_line(text) == _prompting.one_line(text)
