"""When guarded decoding tries a wider beam, and what it keeps of each attempt."""

from types import SimpleNamespace

import pytest

from paraphrase_rl.generation.guarded import Decoder
from paraphrase_rl.generation.search import Candidate
from paraphrase_rl.generation.selection import Answer, Recipe

SOURCE = "please send me the last invoice today"
CLOSE, FAR = "please send me the final invoice today", "today please mail the last invoice to me"
OTHER, THIRD = "get the last invoice to me today", "i need the last invoice sent today"


@pytest.mark.parametrize(
    ("narrow", "count", "expected"),
    [
        ([FAR], 1, [FAR]),
        ([], 1, [OTHER]),
        ([CLOSE], 1, [OTHER]),
        ([FAR], 3, [FAR, OTHER, THIRD]),
        ([FAR, CLOSE], 2, [FAR, OTHER]),
        ([FAR, CLOSE, THIRD], 2, [FAR, THIRD]),
        ([FAR, CLOSE], 4, [FAR, OTHER, THIRD, CLOSE]),
        ([CLOSE], 4, [OTHER, FAR, THIRD, CLOSE]),
    ],
)
def test_a_wider_beam_replaces_a_close_answer_and_fills_a_short_one(narrow, count, expected):
    beams = {8: narrow, 24: [OTHER, FAR, THIRD]}

    class Scripted(Decoder):
        def _attempt(self, guards, count, width):
            return [Answer([Candidate(t.split(), t, 0.0, True) for t in beams[width]])]

    recipe = Recipe(width=8, retry_width=24, retry_distance=0.5)
    decode = Scripted(None, None, SimpleNamespace(recipe=recipe, diversity=0.5), None)
    (answer,) = decode([SimpleNamespace(source=SimpleNamespace(text=SOURCE))], count)
    assert [candidate.text for candidate in answer.candidates] == expected
