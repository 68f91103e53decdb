import pytest
from hypothesis import given
from hypothesis import strategies as st

from index.understand.keyboard import keystrokes, typed_in_korean


@given(st.text(st.characters(min_codepoint=ord("가"), max_codepoint=ord("힣")), min_size=1))
def test_any_hangul_comes_back_from_its_keys(hangul):
    assert typed_in_korean(keystrokes(hangul)) == hangul


@pytest.mark.parametrize(
    ("keys", "hangul"),
    [("dusck", "연차"), ("Dusck", "연차"), ("Tjqj", "써버"), ("kafka", None), ("hello", None)],
)
def test_only_keys_that_make_whole_syllables_are_korean(keys, hangul):
    assert typed_in_korean(keys) == hangul
