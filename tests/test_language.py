"""Language identification: other languages are declined, and English is not."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
import regex

from paraphrase_rl.judges.language import foreign

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("¿Cómo puedo aprender a tocar la guitarra en casa?", "es"),
        ("Quiero cancelar mi suscripción.", "es"),
        ("Où est la gare ?", "fr"),
        ("quel temps fait-il demain", "fr"),
        ("Wo ist der Bahnhof?", "de"),
        ("MEINE BESTELLUNG IST NICHT ANGEKOMMEN", "de"),
        ("Как выучить английский язык?", "ru"),
        ("நான் வீட்டுக்கு போகிறேன்?", "ta"),
        ("我的iPhone坏了，怎么办？", "zh"),
        ("駅はどこですか", "ja"),
    ],
)
def test_another_language_is_named(text, code):
    assert foreign(text, "en") == code
    assert foreign(text, code) is None


@pytest.mark.parametrize("text", ["你好", "Да", "ᎣᏏᏲ ᏙᎯᏧ"])
def test_another_script_is_never_english(text):
    assert foreign(text, "en") not in (None, "en")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "48 / 6 + 7 😢",
        "ok",
        "skip song",
        "give my location to stan",
        "Play La Vie en Rose by Édith Piaf",
        "add la mejor música to my playlist",
        "What does 你好 mean?",
        "open https://ejemplo.es/como-puedo-aprender-a-tocar-la-guitarra",
        "a lone \ud800 surrogate",
    ],
)
def test_english_and_what_is_no_language_pass(text):
    assert foreign(text, "en") is None


def test_the_expected_language_may_be_any_that_the_library_knows():
    assert foreign("Where can I find the nearest railway station?", "de") == "en"
    assert foreign("Where can I find the nearest railway station?", "xx") is None


def test_the_library_is_imported_late():
    code = "import sys, paraphrase_rl.judges.language; sys.exit('py3langid' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


@pytest.mark.skipif(not DATA.is_dir(), reason="the public corpora are not in ../shared")
@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("intents/clinc150-train", 0, 0.002),
        ("intents/snips-train", 0, 0.002),
        *((f"pawsx/{code}-valid", 0.97, 1) for code in ("es", "fr", "de")),
    ],
)
def test_the_share_declined(name, least, most):
    with (DATA / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))[1::5]
    texts = [regex.sub(r"\[(.*?)\]\(\w+\)", r"\1", row[0]) for row in rows]
    assert least <= sum(foreign(text, "en") is not None for text in texts) / len(texts) <= most
