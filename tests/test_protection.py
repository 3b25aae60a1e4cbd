"""Markup never reaches the model, and always comes back as typed."""

import hypothesis
import pytest
from hypothesis import strategies as st

from paraphrase_rl.text.protection import Protected

SPANS = [
    *("{name}", "{{user.city}}", "${total}", "%s", "%(item)s", "[order_ref]", "<date>"),
    *("[Oslo](origin)", '[two]{"entity": "number", "value": "2"}', "[New York](to:NYC)"),
    *("`ls -l`", "[the guide](https://example.org/a_(b))", "<b>bold words</b>", "**admin**"),
    *("https://example.org/a?b=1&c=2", "ann+x@example.org", "/etc/hosts", r"C:\Temp\a.txt"),
    *("docs/api.md", "@maria", "#launch"),
]
WORDS = "please send it from here or there two Oslo Alice 47".split()


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Send $50 to {name}", "Send $50 to Alice"),
        ("Any news for order [order_ref]?", "Any news for order 47?"),
        ("Fly from [Oslo](origin) to [Lima](destination)", "Fly from Oslo to Lima"),
        ('What is [two]{"entity": "n"} plus [two]{"entity": "m"}?', "What is two plus two?"),
        ("## How do I reset my **admin** password?", "How do I reset my admin password?"),
        ("It rose 5% and costs $5 or $6.", "It rose 5% and costs $5 or $6."),
        ("Is 3 < 4 and/or 5 > 2?", "Is 3 < 4 and/or 5 > 2?"),
    ],
)
def test_the_model_reads_natural_text(text, plain):
    protected = Protected(text)
    assert protected.plain == plain and protected.restore(plain) == text


def test_spans_may_move():
    protected = Protected("Fly from [Oslo](origin) to [Lima](destination) with {name}")
    moved = protected.restore("With Alice, go to Lima from Oslo")
    assert moved == "With {name}, go to [Lima](destination) from [Oslo](origin)"


@pytest.mark.parametrize(
    "output", ["Pay Bob", "Pay Alice and Alice", "Pay Alice {x}", "Pay Alices"]
)
def test_a_lost_doubled_or_invented_span_is_refused(output):
    assert Protected("Send money to {name}").restore(output) is None


def test_kept_words_and_patterns_come_back_as_typed():
    protected = Protected("Is PayPal down for ZX/9-q?", ["paypal"], [r"ZX/\S+\w"])
    assert protected.plain == "Is PayPal down for Orion?"
    assert protected.restore("For Orion, is paypal down?") == "For ZX/9-q, is PayPal down?"


@hypothesis.settings(max_examples=300)
@hypothesis.given(st.lists(st.sampled_from(SPANS + WORDS), min_size=1, max_size=8), st.data())
def test_no_span_is_ever_lost_doubled_or_changed(parts, data):
    text = f"Kindly {' '.join(parts)} now"
    protected = Protected(text)
    assert protected.restore(protected.plain) == text
    assert not set("{}[]<>`*%#/\\") & set(protected.plain)
    words = protected.plain.split()
    written = data.draw(st.permutations(words) | st.lists(st.sampled_from(words), max_size=12))
    if (restored := protected.restore(" ".join(written))) is not None:
        assert [restored.count(span) for span in SPANS] == [text.count(span) for span in SPANS]


def test_generate_puts_markup_back(cli):
    texts = (
        "How do I book a flight from [Oslo](origin) to [Lima](destination)?",
        "## How do I reset my **admin** password?",
    )
    records = cli("generate", "--model=english-generator", "--json", *texts).records
    flight, heading = (record["paraphrases"][0]["text"] for record in records)
    assert (
        "from [Oslo](origin)" in flight
        and "to [Lima](destination)" in flight
        and flight != texts[0]
    )
    assert heading.startswith("## ") and heading.count("**admin**") == 1 and heading != texts[1]


def test_a_bad_pattern_is_named(cli, generator):
    assert cli("generate", "--model", generator, "--protect", "(", "x").refused("'(' is not a reg")
