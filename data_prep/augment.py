"""More training pairs for a generator, none of which gives a held-out pair away.

A stored run's data hash covers the added pairs, so they are chosen by `released_wording`.
"""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from paraphrase_rl.data_prep import splits
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.text import tokens


def _typical_first(sentences: Sequence[str]) -> list[str]:
    """By the share of words and word pairs that a sentence has in common with the others."""
    grams = []
    for sentence in sentences:
        words = list(filter(tokens.is_word, tokens.tokenize(sentence)))
        grams.append({*words, *zip(words, words[1:], strict=False)})
    counts = Counter(gram for own in grams for gram in own)
    mean = counts.total() / len(grams)
    scores = [sum(counts[gram] - 1 for gram in own) / (len(own) + mean or 1) for own in grams]
    return [sentences[i] for i in sorted(range(len(scores)), key=lambda i: -scores[i])]


def _clusters(pairs: Sequence[Pair]) -> Iterator[list[str]]:
    """Each cluster that can imply a pair: one spelling of each sentence, the most typical first."""
    for rows in splits.clusters(pairs, tokens.released_wording):
        if len(rows) > 1:
            spellings: dict[str, str] = {}
            for text in dict.fromkeys(text for row in rows for text in pairs[row][:2]):
                spellings.setdefault(tokens.released_wording(text), text)
            yield _typical_first(list(spellings.values()))


def augment(
    pairs: Sequence[Pair],
    held_out: Iterable[Pair],
    more: Iterable[Pair] = (),
    reverse: bool = False,
    implied: int = 0,
) -> list[Pair]:
    """`pairs`, then those of `more`, then each reversed, then up to `implied` new targets for each
    sentence, the most typical of its cluster.

    No added pair is a copy, repeats an earlier pair, or is in `held_out` in either order.
    """
    wording, result = functools.cache(tokens.released_wording), list(pairs)
    banned = {frozenset(map(wording, pair[:2])) for pair in held_out}
    taken = {(wording(pair.first), wording(pair.second)) for pair in pairs}

    def add(pair: Pair) -> bool:
        key = wording(pair.first), wording(pair.second)
        if key[0] == key[1] or key in taken or frozenset(key) in banned:
            return False
        taken.add(key)
        result.append(pair)
        return True

    for pair in more:
        add(pair)
    given = result.copy()
    for pair in given if reverse else ():
        add(pair._replace(first=pair.second, second=pair.first))
    for members in _clusters(given) if implied else ():
        for source in members:
            room = implied
            for target in members:
                room -= add(Pair(source, target))
                if not room:
                    break
    return result
