"""The default generator and its judges, with their real weights."""

import pytest

from paraphrase_rl import Paraphraser, runs
from paraphrase_rl.configs.base import EMBEDDER, ENTAILMENT_JUDGE
from paraphrase_rl.generation.predictor import Predictor
from paraphrase_rl.generation.recovery import recovery
from paraphrase_rl.judges.entailment import Entailment
from paraphrase_rl.judges.similarity import SentenceEmbedder

pytestmark = pytest.mark.usefixtures("hub_access")
PAIRS = [
    ("The meeting was postponed.", "They put off the meeting."),
    ("A man is playing a guitar on stage.", "A man is playing music."),
]


def test_the_judges_give_the_values_of_transformers():
    assert Entailment(ENTAILMENT_JUDGE)(PAIRS) == pytest.approx([0.98748, 0.00671], abs=1e-4)
    assert SentenceEmbedder(EMBEDDER).cosines(PAIRS) == pytest.approx([0.65954, 0.63619], abs=1e-4)


def test_the_default_keeps_mood_and_markup_and_declines_with_a_reason():
    command, spanish, long = Paraphraser.load().paraphrase(
        [
            "Please send $50 to {name} before 7:30 am.",
            "¿Cómo puedo aprender a tocar la guitarra en casa?",
            "It rained and " * 40,
        ]
    )
    text = command.paraphrases[0].text
    assert command.model == "general-generator" and text != command.source and text[-1] == "."
    assert all(text.count(span) == 1 for span in ("$50", "{name}", "7:30"))
    assert "language 'es'" in spanish.reason and not spanish.paraphrases
    assert "over 80 tokens" in long.reason and long.truncated and not long.paraphrases


def test_a_source_is_harder_to_recover_from_a_paraphrase_that_lost_something():
    source = "Send the red folder to Ann before lunch."
    texts = "Before lunch, send Ann the red folder.", "Send the folder.", "It rained. " * 40
    predictor = Predictor(runs.open_model("general-generator"))
    whole, cut, other = recovery(predictor.searcher("int8"), [(source, text) for text in texts])
    assert 0 > whole > cut + 0.5 and cut > other
