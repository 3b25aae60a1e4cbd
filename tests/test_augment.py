"""`augment` adds examples to a training file, and keeps all that it held."""

import json

import numpy as np
import openpyxl
import pytest
from ruamel.yaml import YAML
from support import replacing

from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.examples import Example
from paraphrase_rl.editing import augmenting
from paraphrase_rl.editing.journal import Found
from paraphrase_rl.retrieval import tfidf

QUICK = "--model=english-generator"
NLU = """\
version: "3.1"
nlu:
# Travel
- intent: book   # the main one
  metadata:
    team: travel
  examples: |
    - book a flight to [Oslo](city)
    - book: [two]{"entity": "n"} seats # now

- synonym: Oslo
  examples: |
    - book town
- regex: code
  examples: |
    - book\\d{4}
- intent: read
  examples:
  - text: |
      read my book aloud
    metadata:
      mood: calm
responses:
  utter_ok:
  - text: "book"
"""
NEW_NLU = NLU.replace(
    "# now\n",
    "# now\n    - reserve a flight to [Oslo](city)\n"
    '    - reserve: [two]{"entity": "n"} seats # now\n',
).replace(
    "calm\n", "calm\n  - text: |\n      read my reserve aloud\n    metadata:\n      mood: calm\n"
)


def augment(path, paraphrase=None, fingerprint="x"):
    out = path.with_stem("out")
    augmenter = augmenting.Augmenter(
        paraphrase or replacing(book="reserve"), tfidf.embed, "mock", fingerprint
    )
    return out, augmenter(str(path), out, 1, False, ReadOptions())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_rasa_gains_examples_and_nothing_else_changes(tmp_path, newline):
    (path := tmp_path / "nlu.yml").write_text(NLU, newline=newline)
    out, summary = augment(path)
    assert out.read_bytes() == NEW_NLU.replace("\n", newline).encode()
    assert (summary.examples, summary.added) == (3, 3) and sorted(tmp_path.iterdir()) == [path, out]


def test_rasa_s_own_demo_goes_through_whole(corpora, tmp_path):
    old = (corpora / "intents/rasa-financial-nlu.yml").read_text("utf-8")
    (path := tmp_path / "nlu.yml").write_text(old, "utf-8")
    out, summary = augment(path, replacing(my="our"))
    lines = iter(new := out.read_text("utf-8").splitlines())
    assert all(line in lines for line in old.splitlines())
    assert len(new) - len(old.splitlines()) == summary.added > 30
    assert len(YAML().load(out)["nlu"]) == len(YAML().load(path)["nlu"])


@pytest.mark.parametrize(
    ("name", "old", "added"),
    [
        ("a.csv", 'id,text,intent,n\n7,"book it, now",go,02\n', '7_p1,"reserve it, now",go,02\n'),
        ("a.csv", "My bot\r\n\r\nIntent;Text\r\ngo;book it\r\n", "go;reserve it\r\n"),
        ("a.csv", "\ufefftext,label\n=book it,go\n", "'=reserve it,go\n"),
        ("a.tsv", 'text\tlabel\nbook the 5" one\tgo\n', 'reserve the 5" one\tgo\n'),
        ("a.txt", "book it, now\n", "reserve it, now\n"),
        (
            "a.jsonl",
            '{"text": "book é", "label": 1, "x": [2]}\n',
            '{"text": "reserve é", "label": 1, "x": [2]}\n',
        ),
    ],
)
def test_a_table_keeps_its_bytes_and_its_dialect(tmp_path, name, old, added):
    (path := tmp_path / name).write_bytes(old.encode())
    assert augment(path)[0].read_bytes().decode() == old + added


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            [{"text": "book it", "n": 1}],
            [{"text": "book it", "n": 1}, {"text": "reserve it", "n": 1}],
        ),
        ({"text": {"0": "book it"}}, {"text": {"0": "book it", "1": "reserve it"}}),
    ],
)
def test_json_keeps_its_layout(tmp_path, old, new):
    (path := tmp_path / "a.json").write_text(json.dumps(old))
    assert json.loads(augment(path)[0].read_text()) == new


def test_a_workbook_keeps_its_sheets_and_its_text_stays_text(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "label", "weight"], ["book it", "go", 2.5]):
        book.active.append(row)
    book.create_sheet("notes")["A1"] = "=1+1"
    book.save(path := tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(augment(path, replacing(book="=SUM"))[0])
    assert list(book.active.values)[1:] == [("book it", "go", 2.5), ("=SUM it", "go", 2.5)]
    assert book.active["A3"].data_type == "s" and book["notes"]["A1"].value == "=1+1"


def choose(labels, found, n, balance=False):
    """A text's first letter says where it lies."""

    def embed(texts):
        return np.eye(26)[[ord(text[0].lower()) - ord("a") for text in texts]]

    def find(texts):
        return {text: Found(found(text), ["changed a name"], None) for text in texts}

    examples = [Example(f"{label} {i}", label) for i, label in enumerate(labels)]
    return augmenting.choose(examples, find, embed, n, balance)


def test_repeats_and_strays_are_rejected():
    found = {"a 0": ["A, 1!", "b x", "a new"], "a 1": ["a new"], "b 2": ["b new"]}
    added, rejected, unanswered = choose("aab", found.get, 2)
    assert added == [["a new"], [], ["b new"]] and [own.text for own in unanswered] == ["a 1"]
    assert rejected == {
        "changed a name": 3,
        "repeated an example": 2,
        "lay closer to another label": 1,
    }


def test_balance_fills_the_small_classes():
    added = choose("aaaaaabbc", lambda text: [f"{text} {w}" for w in "xyz"], 3, True)[0]
    assert list(map(len, added)) == [0] * 6 + [2, 2, 3]


def test_a_stopped_run_goes_on(tmp_path):
    (path := tmp_path / "a.txt").write_text(old := "".join(f"book room {i}\n" for i in range(50)))
    asked = []

    def paraphrase(texts):
        if len(asked) == 20:
            asked.append("stopped")
            raise KeyboardInterrupt
        asked.extend(texts)
        return replacing(book="reserve")(texts)

    with pytest.raises(KeyboardInterrupt):
        augment(path, paraphrase)
    assert sorted(own.name for own in tmp_path.iterdir()) == ["a.txt", "out.txt.progress"]
    assert augment(path, paraphrase)[0].read_text() == old + old.replace("book", "reserve")
    assert len(asked) == 51 and path.read_text() == old


def test_the_command_ends_with_a_summary(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "text,intent\nHow can I improve my English?,learn\n?,none\n"
    )
    result = cli("augment", path, "--out", tmp_path / "b.csv", QUICK, "-n2")
    assert "added 2 examples to 2" in result.out and "1 examples got no paraphrase" in result.out
    assert (tmp_path / "b.csv").read_text().count(",learn\n") == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.yml",
            b"nlu:\n- intent: a\n  examples: |\n    - b\n - c: d\n",
            "line 5: not valid YAML",
        ),
        ("a.yml", b"stories: []\n", "not Rasa's NLU data"),
        ("a.yml", b"nlu:\n- intent: a\n  examples:\n  - b\n", "line 2: the examples of 'a'"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0", "a.csv"),
        ("a.csv", b"text,x,y\nHow are you?,a,b\n", "--label-column"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)
    assert cli("augment", path, "--out", path.with_stem("b"), QUICK).refused(name, cause)
    assert list(tmp_path.iterdir()) == [path]


def test_the_wrong_command_or_output_is_refused(cli, tmp_path):
    (path := tmp_path / "nlu.yml").write_text(NLU)
    assert cli("generate", "--input", path).refused("paraphrase-rl augment")
    assert cli("augment", path, "--out", path).refused("also an input")
    assert cli("augment", path, "--out", tmp_path / "b.csv").refused("*.yml")
