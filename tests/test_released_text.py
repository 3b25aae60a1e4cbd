"""What stored models hold outlasts a change in what counts as the same sentence."""

import hashlib

from support import FIXTURES

from paraphrase_rl import Detector
from paraphrase_rl.data_prep.augment import augment
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.detection import features
from paraphrase_rl.storage import store
from paraphrase_rl.text import tokens
from paraphrase_rl.text.vocabulary import Vocabulary


def test_stored_hashes_stand():
    expected = hashlib.blake2b(b"is22100", digest_size=6).digest()
    assert store.sentence_hashes(["Is 2+2 $100?"]).tobytes() == expected


def test_added_pairs_and_a_pair_s_order_stand():
    pairs = [Pair("$5", "5"), Pair("a $1", "b"), Pair("a 1", "c")]
    added = augment(pairs, [], implied=2)[3:]
    assert Pair("b", "c") in added and Pair("5", "$5") not in added
    assert features.ordered(["ab", "$$$a"]) == ("$$$a", "ab")


def test_a_stored_word_is_found_by_its_canonical_spelling():
    assert Vocabulary(["a", "അവൻ"]).encode([tokens.canonical("അവൻ"), "അവൻ"]) == [6, 6]


def test_invisible_differences_change_no_answer():
    model = Detector.load(FIXTURES / "format-1" / "compare")
    texts = ["Where is അവൻ?", "\u200bWhere is അവന്\u200d?"]
    plain, marked = model.predict([(text, "Where is he?") for text in texts])
    assert plain.probabilities == marked.probabilities
