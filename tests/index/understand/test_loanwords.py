import pytest

from index.understand.loanwords import hangul_spellings, latin_spellings, letters

PAIRS = {
    "도커": "docker",
    "슬랙": "slack",
    "젠킨스": "jenkins",
    "그라파나": "grafana",
    "레디스": "redis",
    "쿠버네티스": "kubernetes",
    "피그마": "figma",
    "타임": "time",
    "에이피아이": "api",
}


def vocabulary(words):
    return lambda first: sorted(word for word in map(letters, words) if word[0] == first)


@pytest.mark.parametrize(("hangul", "latin"), PAIRS.items())
def test_a_loanword_finds_its_other_spelling_and_no_other_word(hangul, latin):
    found = latin_spellings(hangul, vocabulary(PAIRS.values()))[len(hangul)]
    assert [match.word for match in found] == [latin]
    assert [match.word for match in hangul_spellings(latin, vocabulary(PAIRS))] == [hangul]


def test_a_loanword_is_found_before_its_particle():
    assert list(latin_spellings("도커에서", vocabulary(["docker", "locker"]))) == [2]
