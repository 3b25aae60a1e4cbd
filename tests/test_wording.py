"""When two sentences are the same sentence."""

import pytest

from paraphrase_rl.text import tokens

DIFFERENT = [
    *("2+2", "2*2", "22", "2 2", "2-2", "2/2", "2^2", "2²", "2.2", "(2+2)*2", "2+2*2", "2<2"),
    *("$100", "€100", "100", "100%", "-$100", "it is -5", "it is 5", "it is +5", "it is .5"),
    *("fine 🙃", "fine 🔥", "fine", "fine :)", "fine :(", "👍", "👎", "C", "C++", "C#"),
]


def test_symbols_signs_and_emoji_tell_sentences_apart():
    assert len(set(map(tokens.wording, DIFFERENT))) == len(DIFFERENT)


@pytest.mark.parametrize(
    "text", ["(2+2)*2", "-$100", "fine :(", "1,000.5 (or 7)", "Covid-19, 2020, 21"]
)
def test_tokenising_keeps_the_wording(text):
    assert tokens.wording(" ".join(tokens.tokenize(text))) == tokens.wording(text)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("അവൻ വീട്ടിൽ", "അവന്\u200d വീട്ടില്\u200d"),
        ("\u200bWhere is Ro\u200dme\ufeff?", "where is rome"),
        ("I ❤\ufe0f it", "I ❤ it"),
        ("It is −5.", "it is -5"),
        ("48 / 6 + 7", "48/6+7"),
        ("COVID-19", "covid 19"),
        ('Say "hi" (now)', "say `` hi '' -lrb- now -rrb-"),
    ],
)
def test_the_same_sentence(a, b):
    assert tokens.wording(a) == tokens.wording(b)


def test_a_chillu_is_not_its_consonant():
    assert tokens.wording("അവൻ") != tokens.wording("അവന്")


def test_the_released_wording_stands():
    assert tokens.released_wording("Is C++ $1.5 -lrb- 2+2 -rrb- 🔥 ൻ\u200d?") == "isc++1.522ൻ\u200d"


def test_prepare_and_audit_keep_pairs_that_differ_in_a_symbol(cli, tmp_path):
    for name, signs in (("a.tsv", "+*+"), ("b.tsv", "+-")):
        rows = "".join(f"What is 2{sign}2?\tWork out 2{sign}2.\n" for sign in signs)
        (tmp_path / name).write_text("source\ttarget\n" + rows)
    found = cli("audit", tmp_path / "a.tsv", tmp_path / "b.tsv", "--json").json
    assert (found["pairs_seen"], found["duplicates"]) == (50, 1)
    assert cli("prepare", tmp_path / "a.tsv", "--out", tmp_path / "o", "--json").json["train"] == 2
