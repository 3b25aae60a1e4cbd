"""The ready detectors and embedders, with their real weights."""

import pytest

from paraphrase_rl import Detector

pytestmark = pytest.mark.usefixtures("hub_access")
ENGLISH = [
    ("Why do dogs chase cats?", "Why do cats chase dogs?", "NP"),
    ("The landlord owes the plumber money.", "The plumber owes the landlord money.", "NP"),
    ("Why doesn't my cat eat grass?", "Why does my cat eat grass?", "NP"),
    ("What is 48 + 6?", "What is 48 - 6?", "NP"),
    ("Refund me $20, please.", "Refund me €20, please.", "NP"),
    ("What does 🙃 mean?", "What does 🔥 mean?", "NP"),
    ("How can I close my account?", "How do I upgrade my plan?", "NP"),
    ("The meeting was postponed.", "They put off the meeting.", "P"),
    ("My parcel hasn't come yet.", "I still have not received my parcel.", "P"),
    ("Refund me $20, please.", "Refund me $20, please.", "P"),
]
TAMIL = [
    ("நேற்று மழை பெய்தது.", "நேற்று மழை பெய்யவில்லை.", "NP"),
    ("நாங்கள் சென்னைக்குப் பயணம் செய்தோம்.", "நாங்கள் மதுரைக்குப் பயணம் செய்தோம்.", "NP"),
    ("மருத்துவமனை சிதம்பரத்தில் உள்ளது.", "சிதம்பரத்தில் மருத்துவமனை இருக்கிறது.", "P"),
]


@pytest.fixture(scope="module")
def ready():
    return Detector.load()


def test_each_script_gets_its_model_and_the_order_does_not_matter(ready):
    cases = ENGLISH + TAMIL
    found = ready.predict([case[:2] for case in cases])
    assert [(*case[:2], own.label) for case, own in zip(cases, found, strict=True)] == cases
    names = ["general-detector"] * len(ENGLISH) + ["indic-detector"] * len(TAMIL)
    assert [own.model for own in found] == names
    assert ready.predict([case[1::-1] for case in cases]) == found
    (alone,) = ready.predict([cases[0][:2]])
    assert alone.probabilities == pytest.approx(found[0].probabilities, abs=1e-5)


def test_another_script_or_language_gets_a_warning(cli):
    assert "no ready detector knows" in cli("detect", "Идёт дождь.", "Сейчас дождь.").err
    german = "Wie kann ich mein Konto schließen?", "Wie kündige ich mein Konto?"
    assert "is not English" in cli("detect", *german).err


def test_mine_finds_rewordings_and_not_lookalikes(ready):
    texts = [text for case in (ENGLISH[0], ENGLISH[7], TAMIL[0], TAMIL[2]) for text in case[:2]]
    found = ready.mined([*texts, "It rained and " * 40, ""])
    assert found.clusters == [[2, 3], [6, 7]]
    assert found.reasons == {8: "the sentence is over 96 tokens", 9: "the sentence is empty"}


def test_match_answers_loose_questions_and_no_others(ready):
    faq = ["How do I reset my password?", "What is your refund policy?", "Do you ship abroad?"]
    asked = ["I forgot my password", "can I get my money back", "Who won the cup?", "word " * 300]
    found = ready.match(asked, faq)
    assert [[own.id for own in record.matches] for record in found] == [[1], [2], [], []]
    assert [record.truncated for record in found] == [False, False, False, True]
    assert "over 256 tokens" in found[3].reason
