import json
import unicodedata
import zlib

import numpy as np
import pytest

from paraphrase_rl.text import batching, phrases, tokens
from paraphrase_rl.text.surface import Source, learn_casing
from paraphrase_rl.text.vocabulary import EOL, EOS, RESERVED, UNK, Vocabulary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Why don't I like C++?", "why do n't i like c++ ?"),
        ("What’s 1,000.5 in the U.S. (now)?", "what 's 1,000.5 in the u.s. ( now ) ?"),
        ("தமிழ் மொழி", "தமிழ் மொழி"),
        ("പാരീസില്\u200d വച്ച്.", "പാരീസില്\u200d വച്ച് ."),
        ("यह हिन्\u200cदी है।", "यह हिन्\u200cदी है ।"),
        ("ਪੰਜਾਬੀ,\u00a0 ਭਾਸ਼ਾ", "ਪੰਜਾਬੀ , ਭਾਸ਼ਾ"),
        (unicodedata.normalize("NFD", "Café"), "café"),
        ("do n't use -lrb- it -rrb- 's", "do n't use -lrb- it -rrb- 's"),
    ],
)
def test_tokenize(text, expected):
    assert tokens.tokenize(text) == unicodedata.normalize("NFC", expected).split(" ")


def test_tokenised_corpora_are_recognised():
    assert tokens.choose_tokenizer("auto", ["how are you ?", "fine"]) == "whitespace"
    assert tokens.choose_tokenizer("auto", ["How are you?", "fine"]) == "words"


def test_wording_ignores_case_punctuation_and_spacing():
    assert (
        tokens.wording("What's up?") == tokens.wording("what 's  up") != tokens.wording("what up")
    )


def test_wording_keeps_marks_that_carry_meaning():
    assert len({tokens.wording(text) for text in ("C", "C++", "C#", "1.5", "15")}) == 5


def test_reserved_names_in_a_corpus_stay_words():
    words = tokens.whitespace("a  <unk>\u00a0<eol> </s> b")
    vocabulary = Vocabulary(json.loads(json.dumps(Vocabulary.build([words], 50).words)))
    ids = vocabulary.encode(words)
    assert min(ids) >= len(RESERVED)
    assert vocabulary.decode(ids) == ["a", "<unk>", "<eol>", "</s>", "b"]
    assert vocabulary.decode([UNK, EOL, ids[0], EOS, ids[1]]) == ["a"]


def test_unknown_words_get_copy_ids():
    vocabulary = Vocabulary(["who", "is"])
    copyable = vocabulary.unknown(["who", "is", "zorblax", "zorblax", "x"])
    ids = vocabulary.encode(["x", "zorblax", "other"], copyable)
    assert ids == [8, 7, UNK]
    assert vocabulary.decode(ids, copyable) == ["x", "zorblax"]


def test_schedule_covers_each_epoch_and_depends_only_on_seed_and_step():
    lengths = np.random.default_rng(0).integers(1, 21, 103)
    schedule = batching.Schedule(lengths, 8, [5, 10, 20], seed=3)
    batches = [schedule(step) for step in range(26)]
    for epoch in (batches[:13], batches[13:]):
        assert sorted(np.concatenate([rows for rows, _ in epoch])) == [-1, *range(103)]
        assert all(lengths[rows[rows >= 0]].max() <= length for rows, length in epoch)
    assert np.array_equal(batching.Schedule(lengths, 8, [5, 10, 20], 3)(17)[0], batches[17][0])
    assert not np.array_equal(batching.Schedule(lengths, 8, [5, 10, 20], 4)(17)[0], batches[17][0])
    assert not np.array_equal(batches[0][0], batches[13][0])


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        (
            "How can I learn LaTeX?",
            "what 's the way i learn latex",
            "What's the way I learn LaTeX?",
        ),
        ("iPhone or not?", "`` is iphone good , or not ? ''", "is iPhone good, or not?"),
        ("Is it $5 (USD)?", "does it cost $ 5 -lrb- usd -rrb-", "Does it cost $5 (USD)?"),
        ("Where is Delhi?", "where in india is delhi .", "Where in India is Delhi?"),
        ("who is zorblax ?", "who 's zorblax", "who 's zorblax ?"),
        ("how do i swim", "why ca n't i swim", "why can't i swim"),
        ("Name a fruit.", "what is a fruit", "What is a fruit?"),
        ("Buy it for $5.", "get it for $ $5", "Get it for $5."),
        ("Buy it for $5.", "get it for $ $ 5", "Get it for $5."),
        ("Is it a $$ place?", "is this a $ $ place", "Is this a $$ place?"),
        ("How can I cope? 😢👍🏽", "how do i cope", "How do I cope? 😢👍🏽"),
        ("Who sent 🇳🇴?", "who was 🇳🇴 sent by", "Who was 🇳🇴 sent by?"),
        ("Who gets a Ph.D.?", "who is a ph.d for", "Who is a Ph.D. for?"),
        ("Is St. Louis big?", "how big is st louis", "How big is St. Louis?"),
        ("The U.S. is big.", "it is big , the u.s.", "It is big, the U.S."),
        ("What is 48 / 6 + 7?", "how much is 48/6+7", "How much is 48 / 6 + 7?"),
        ("what is 48 / 6 ?", "how much is 48/6", "how much is 48 / 6 ?"),
        ("Is www.a.org down?", "www.a.org is down", "www.a.org is down?"),
        ("who is zorblax ?", "", ""),
    ],
)
def test_output_is_written_like_its_source(text, output, expected):
    source = Source.read(text, {"-lrb-", "-rrb-"}, bare_endings=True)
    assert source.write(output.split(), {"india": "India"}) == expected


def test_sources_are_read_as_the_corpus_was_tokenised():
    assert Source.read("It's (a)?", {"-lrb-"}, True).words == ["it", "'s", "-lrb-", "a", ")"]
    assert Source.read("It's (a)?", {"it's"}, False).words == ["it's", "(", "a", ")", "?"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Is it -15 or 5-10?", "is it -15 or 5-10"),
        ("Solve 2x + 3 = y now", "solve 2x+3=y now"),
        ("Go from 9:30 - 10:30", "go from 9:30 - 10:30"),
        ("I won - a prize", "i won - a prize"),
    ],
)
def test_an_expression_or_a_signed_number_is_one_word_to_copy(text, words):
    assert Source.read(text, set(), True).words == words.split()


def test_casing_is_learned_from_mid_sentence():
    assert learn_casing(["What is in India"] * 3, {"what", "in", "india"}) == {"india": "India"}


def test_a_phrase_is_attested_by_the_source_or_by_two_distinct_sentences():
    known = phrases.learn(s.split() for s in ("how do i go", "how do i eat", "a b c", "a b c"))
    source = "how can i swim".split()
    counts = [
        phrases.unattested(known, text.split(), source)
        for text in ("how can i swim", "how do i swim", "a b c")
    ]
    assert counts == [0, 1, 3] and known.tolist() == sorted(
        map(zlib.crc32, (b" how do", b"how do i"))
    )
