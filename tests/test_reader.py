import csv
import gzip
import io
import json
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraphrase_rl.data_prep import reader, streams, writer
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import normalize

PAIRS = [
    Pair("Is the café open?", "Can I go in, or not?", "P"),
    Pair('Say "hi" to me', "n/a", "NP"),
    Pair("What is it; why?", "null", "P"),
]
HEADER = ("question1", "question2", "is_duplicate")
ROWS = [(a, b, int(label == "P")) for a, b, label in PAIRS]


def table(rows, delimiter=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return text.getvalue()


CSV = table([HEADER, *ROWS])
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
XML = "<?xml version='1.0'?><Data><Corpus>{}</Corpus></Data>".format(
    "".join(
        f'<Paraphrase pID="T{i}"><Sentence1>\n {a}</Sentence1><Sentence2>{b}</Sentence2>'
        f"<Class>{label}</Class></Paraphrase>"
        for i, (a, b, label) in enumerate(PAIRS)
    )
)
FORMS = {
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.txt": table([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "utf16-no-mark.csv": CSV.encode("utf-16-be"),
    "windows.csv": table([HEADER, *ROWS], ";", "\r\n").encode("cp1252"),
    "old-mac.csv": table([HEADER, *ROWS], ",", "\r"),
    "hint.csv": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "case.CSV": table([(" QUESTION 1", "Question_2", "Is Duplicate"), *ROWS]),
    "empty-rows.csv": "\n" + CSV.replace("\n", "\n,,\n\n"),
    "title.csv": "My pairs, 2024\n\n" + CSV,
    "no-header.csv": table(ROWS),
    "no-header.tsv": "A title\n" + table([(i + 5, *row) for i, row in enumerate(ROWS)], "\t"),
    "odd-names.csv": table([("left", "right", "same"), *ROWS]),
    "newline.csv": CSV.replace("go in, or", "go in,\nor"),
    "bare-quotes.tsv": "".join("\t".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "words.csv": table([HEADER, *((a, b, ("No", "TRUE")[c]) for a, b, c in ROWS)]),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "list.json": json.dumps(OBJECTS, indent=1),
    "list.jsonl": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "lines.jsonl": "\n\n".join(map(json.dumps, OBJECTS)),
    "no-suffix": "\n".join(map(json.dumps, OBJECTS)),
    "dpil.xml": XML,
}


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_the_same(file, name):
    assert reader.read_pairs(file(name, FORMS[name])) == PAIRS


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CSV.encode("utf-16"))))
    assert reader.read_pairs("-") == PAIRS


def test_spreadsheet_with_a_title(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Task 1"],
        [],
        ["pID", "Sentence1", "Sentence2", "Class"],
        *([7, *p] for p in PAIRS),
    ]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert reader.read_pairs(str(tmp_path / "a.xlsx")) == PAIRS


def test_parallel_files_and_named_columns(file):
    assert reader.read_pairs(f"parallel:{file('a', 'x y')},{file('b', 'z')}") == [Pair("x y", "z")]
    path = file("a.csv", "note,mine,theirs\na b,c d,e f\n")
    assert reader.read_pairs(path, ReadOptions("theirs", "2")) == [Pair("e f", "c d")]


def test_labels_can_be_ignored_and_short_data_is_no_header(file):
    pairs = reader.read_pairs(file("a.csv", CSV), ReadOptions(label_column="none"))
    assert pairs == [pair._replace(label="") for pair in PAIRS]
    assert reader.read_pairs(file("b.tsv", "A\tB\nB\tC\n")) == [Pair("A", "B"), Pair("B", "C")]


def test_twitter_votes(file, cli):
    path = file("t.txt", "".join(f'"a {n}\tb {n}"\t({n}, 6)\thttps://t.co/{n}\n' for n in range(7)))
    assert [pair.label for pair in reader.read_pairs(path)] == ["NP"] * 3 + ["P"] * 3
    assert "1 with 3 votes of 6" in cli("audit", path, path).err


def test_skipped_rows_are_counted_and_reported(file, cli):
    path = file("a.csv", CSV + ",Empty question,1\n\nOne,Two,\n")
    result = cli("audit", path, path, "--json")
    assert result.json["train_pairs"] == 3
    assert all(
        text in result.err
        for text in ("skipped 3", "1 with an empty sentence", "1 without a label")
    )
    assert reader.read_paraphrases(path) == [PAIRS[0], PAIRS[2]]


def test_records_keep_ids_and_other_columns(file):
    path = file("a.jsonl", '{"id": 7, "text": "a b", "tags": [1]}\n{"text": "", "n": 2}')
    records = [(r.id, r.sentences, r.fields) for r in reader.read_sentences(path)]
    assert records == [(7, ("a b",), {"tags": [1], "n": None}), (2, ("",), {"tags": None, "n": 2})]


def test_prose_is_not_split_at_its_commas(file):
    records = reader.read_sentences(file("notes.md", "Yes, please\n\nNo, thanks\n"))
    assert [record.sentences for record in records] == [("Yes, please",), ("",), ("No, thanks",)]


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(40 << 20))
    return packed.getvalue()


REFUSED = {
    "empty.csv": ("", "empty"),
    "header-only.csv": ("source,target\n", "no pair"),
    "ragged.csv": (CSV + "a,b,1,c\n", "line 5: 4 field"),
    "short.tsv": ("source\ttarget\na\tb\nc\n", "line 3: 1 field"),
    "label.csv": (CSV + "a,b,maybe\n", "line 5: unknown label 'maybe'"),
    "open-quote.csv": (CSV + '"a,b,1\nc,d,0\n', "line 5: broken quoting"),
    "three-texts.csv": ("x,y,z\na b,c d,e f\n", "--first-column"),
    "tagged.csv": ("text,intent\nfix my kettle,repair\nI want one,buy\n", "--first-column"),
    "mixed.csv": (("source,target\nதமிழ்,மொழி\n").encode() + b"caf\xe9,a\n", "line 3: not utf-8"),
    "broken.jsonl": ('{"a": "x", "b": "y"}\n{"a": ', "line 2: not valid JSON"),
    "deep.json": ("[" * 100_000, "nested deeper"),
    "deep.xml": ("<a>" * 100, "nested deeper"),
    "entity.xml": ('<!DOCTYPE d [<!ENTITY e "x">]><Data>&e;</Data>', "entities"),
    "cut.xml": (XML[:-20], "not well-formed"),
    "long.tsv": ("a\t" + "b" * streams.MAX_LINE, "line 1: longer than"),
    "cut.gz": (gzip.compress(CSV.encode())[:-9], "damaged gzip"),
    "bomb.gz": (lambda: gzip.compress(b"\n" * (40 << 20)), "unpacks to more"),
    "bomb.xlsx": (zip_bomb, "unpacks to more"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_files_are_refused_with_the_cause(file, name):
    content, message = REFUSED[name]
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        reader.read_pairs(file(name, content() if callable(content) else content))


TEXT = st.text(st.sampled_from("ab1é \t\n\",;|\\'த்{<"), max_size=12).map(normalize).filter(bool)
PAIR = st.builds(Pair, TEXT, TEXT, st.sampled_from(["P", "SP", "NP"]))


@given(st.lists(PAIR, min_size=1, max_size=6), st.sampled_from([".tsv", ".csv", ".xlsx"]))
def test_round_trip(tmp_path, pairs, suffix):
    writer.write_table(tmp_path / f"a{suffix}", [("sentence1", "sentence2", "label"), *pairs])
    assert reader.read_pairs(str(tmp_path / f"a{suffix}")) == pairs


def test_written_text_cannot_become_a_formula(tmp_path):
    for name in ("a.csv", "a.xlsx"):
        writer.write_table(tmp_path / name, [["=1+1", "@x", "-2", -3.5]])
    assert (tmp_path / "a.csv").read_text() == "'=1+1,'@x,-2,-3.5\n"
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A1"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        writer.write_table(tmp_path / "a.csv", ([1 / n] for n in (1, 0)))
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.csv", "old")]


@pytest.mark.parametrize(
    ("name", "count", "paraphrases"),
    [
        ("mrpc/msr_paraphrase_train.txt", 4076, 2753),
        ("mrpc/msr_paraphrase_test.txt", 1725, 1147),
        ("qqp/test.tsv", 5000, 2491),
        ("paws/test.tsv", 8000, 3536),
        ("twitter/test.tsv", 3000, 0),
        ("dpil/dpil-Tamil-train-Task2.xml", 3500, 1000),
        ("dpil/dpil-Malayalam-train-Task1.xml", 2500, 1000),
        ("dpil/dpil-Hindi-train-Task1.xml", 2500, 1000),
        ("dpil/dpil-Punjabi-train-Task1.xml", 1700, 700),
        ("dpil/TestTamil_Task1.xml", 900, 0),
    ],
)
def test_public_corpora(corpora, name, count, paraphrases):
    pairs = reader.read_pairs(str(corpora / name))
    assert (len(pairs), sum(pair.label == "P" for pair in pairs)) == (count, paraphrases)


def test_quora_s_quoted_newline(corpora):
    records = reader.read_records(str(corpora / "qqp" / "original-head.tsv"), 2)
    assert [record.id for record in records] == [str(i) for i in range(9998)]
