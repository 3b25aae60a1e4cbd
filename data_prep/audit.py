"""How much of a test set a training set gives away."""

from collections.abc import Sequence

from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.data_prep.splits import pair_key
from paraphrase_rl.text.tokens import wording


def audit(train: Sequence[Pair], test: Sequence[Pair]) -> dict[str, float]:
    """Sentences count as the same if they have the same `wording`.

    The `_seen` figures are percentages of the test pairs. `duplicates` counts the pairs that
    repeat an earlier pair of their own file, in both files together.
    """
    train_keys, test_keys = ([pair_key(pair) for pair in side] for side in (train, test))
    known = set(train_keys)
    sentences = {sentence for key in known for sentence in key}

    def percent(count: int) -> float:
        return 100 * count / len(test)

    repeats = len(train) - len(known), len(test) - len(set(test_keys))
    return {
        "pairs_seen": percent(sum(key in known for key in test_keys)),
        "sources_seen": percent(sum(wording(pair.first) in sentences for pair in test)),
        "targets_seen": percent(sum(wording(pair.second) in sentences for pair in test)),
        "duplicates": sum(repeats),
        "train_duplicates": repeats[0],
        "test_duplicates": repeats[1],
        "train_pairs": len(train),
        "test_pairs": len(test),
    }
