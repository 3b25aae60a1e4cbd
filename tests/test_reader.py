import contextlib
import csv
import gzip
import io
import json
import logging
import unicodedata
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from paraphrase_rl.data_prep import reader, streams, tfds, writer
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
COLUMNS = {name: dict(enumerate(row[name] for row in OBJECTS)) for name in HEADER}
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
    "long-names.csv": table([("Original sentence", "Rewritten sentence", "Same meaning"), *ROWS]),
    "wide-title.csv": "Paraphrase study,March 2024,Second draft\n" + CSV,
    "wide-title-odd-names.csv": "Our study,by me,2024\n" + table([("a", "b", "label"), *ROWS]),
    "decimals.csv": table([HEADER, *((a, b, f"{c:.2f}") for a, b, c in ROWS)]),
    "decimal-commas.csv": table([HEADER, *((a, b, f"{c},00") for a, b, c in ROWS)], ";"),
    "exponents.csv": table((a, b, f"{c:.0E}") for a, b, c in ROWS),
    "letters.csv": table((a, b, "NY"[c]) for a, b, c in ROWS),
    "pandas-columns.json": json.dumps(COLUMNS),
    "pandas-index.json": json.dumps(dict(enumerate(OBJECTS))),
    "pandas-split.json": json.dumps({"columns": HEADER, "index": [0, 1, 2], "data": ROWS}),
    "lists.json": json.dumps({name: list(own.values()) for name, own in COLUMNS.items()}),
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


def sentences(path, **options):
    return [record.sentences[0] for record in reader.read_sentences(path, ReadOptions(**options))]


@pytest.fixture
def said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("paraphrase_rl"), "propagate", True)
    caplog.set_level(logging.INFO, "paraphrase_rl")
    return lambda: [message.partition(": ")[2] for message in caplog.messages]


ASKED = ["Where is Paris?", "Yes, shut the door", "No, thank you"]
SENTENCE_FORMS = {
    "utterance.csv": table([("utterance", "source"), *((text, "web") for text in ASKED)]),
    "message.csv": table([("source", "message"), *(("web", text) for text in ASKED)]),
    "tag-first.tsv": table(zip(ASKED, ["question", "command", "reply"], strict=True), "\t"),
    "tag-later.tsv": table(zip(ASKED, ["ask", "question", "reply"], strict=True), "\t"),
    "commas.csv": "\n".join(["text", *ASKED]),
    "commas-odd-name.csv": "\n".join(["message", *ASKED]),
    "commas-no-header.csv": "\n".join(ASKED),
    "quoted.csv": table([text] for text in ["Sentence", *ASKED]),
    "title.csv": "Our study,March 2024,Draft\n"
    + table([("id", "text", "n"), *((1, text, 2) for text in ASKED)]),
    "spreadsheet.txt": table([("id", "text"), *enumerate(ASKED)], "\t").encode("utf-16"),
    "old-mac.txt": "\r".join(ASKED),
    "stray-return.txt": "\r\n".join(ASKED).replace("is ", "is\r"),
}


@pytest.mark.parametrize("name", SENTENCE_FORMS)
def test_every_form_of_sentences_reads_the_same(file, name):
    assert sentences(file(name, SENTENCE_FORMS[name])) == ASKED


def test_a_sentence_that_is_a_usual_name_is_no_header(file):
    texts = ["Where is Paris?", "question", "Shut the door"]
    assert sentences(file("a.csv", "\n".join(texts))) == texts


@pytest.mark.parametrize("header", ["Frage 1,Frage 2", "Original sentence,Rewritten sentence"])
def test_a_header_of_several_words_is_found_and_said(file, said, header):
    path = file("a.csv", f"{header}\nWo ist Rom?,Wo liegt Rom?\n")
    assert reader.read_pairs(path) == [Pair("Wo ist Rom?", "Wo liegt Rom?")]
    a, b = header.split(",")
    assert said() == [f"the header is '{a}, {b}'; sentences from column {a} and {b}; no labels"]


def test_a_usual_file_is_read_without_a_word(file, said):
    assert reader.read_pairs(file("a.csv", CSV)) == PAIRS and said() == []


def test_flags_settle_what_is_ambiguous(file):
    path = file("a.csv", REFUSED["short-first.csv"][0])
    assert len(reader.read_pairs(path, ReadOptions("Alter Satz"))) == 1
    assert len(reader.read_pairs(path, ReadOptions("1"))) == 2
    path = file("b.csv", REFUSED["reviewed.csv"][0])
    for choice, label in (("reviewed", "P"), ("none", "")):
        assert reader.read_pairs(path, ReadOptions(label_column=choice))[0].label == label


def test_a_data_frame_s_index_is_no_label(file):
    path = file("a.csv", ",source,target\n0,a b,c d\n1,e f,g h\n")
    assert reader.read_pairs(path) == [Pair("a b", "c d"), Pair("e f", "g h")]


def test_stray_quotes_never_join_sentences_in_silence(file, said):
    lines = ['"Where is Rome', "Shut the door", 'Is it 5 feet 3"']
    content = "\n".join(["text", *lines])
    with pytest.raises(UserError, match="line 2: quotes join.*txt"):
        sentences(file("a.tsv", content))
    assert sentences(file("a.txt", "\n".join(lines))) == lines
    assert sentences(file("a.csv", content)) == ["Where is Rome Shut the door Is it 5 feet 3"]
    assert said()[0].startswith("quotes join")
    path = file("b.tsv", "source\ttarget\n" + "".join(f"{line}\tAnd you?\n" for line in lines))
    assert [pair.first for pair in reader.read_pairs(path)] == lines
    assert said()[-1].startswith("reading quotes as text")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Как выучить английский?"),
        ("gbk", "如何学习英语？"),
        ("cp932", "英語を学ぶ方法は？"),
        ("cp1252", "Où est le café – s’il vous plaît ?"),
        ("cp1252", "It costs £5"),
    ],
)
@pytest.mark.parametrize("above", [0, 30_000])
def test_encodings_are_recognised_and_said(file, said, encoding, text, above):
    path = file("a.txt", ("Plain text\n" * above + text + "\n").encode(encoding))
    assert sentences(path)[-1] == text
    assert said()[0].startswith("reading it as")


def test_a_named_encoding_is_used(file):
    assert sentences(file("a.txt", "Zażółć".encode("cp1250")), encoding="cp1250") == ["Zażółć"]


def test_the_sheet_with_the_sentences_is_read(tmp_path, said):
    book = openpyxl.Workbook()
    book.active.append(["Made by", "the support team"])
    for text in ["text", *ASKED]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append([text])
    book.save(path := str(tmp_path / "a.xlsx"))
    assert sentences(path) == ASKED and said() == ["reading the sheet 'Data'"]
    book["Data"].delete_rows(1)
    book.save(path)
    with pytest.raises(UserError, match="several sheets"):
        sentences(path)


def test_tfds_classes_are_read_by_name_and_a_lost_shard_is_named(tmp_path):
    folder = tfds.write({"train": [("a b", "c d", "NP"), ("e f", "g h", "P")]}, tmp_path, "pairs")
    source = f"tfds:{folder}[train]"
    for names, labels in [
        ("P NP", ["P", "NP"]),
        ("paraphrase non-paraphrase", ["P", "NP"]),
        ("not_duplicate duplicate", ["NP", "P"]),
        ("same different", ["P", "NP"]),
    ]:
        (folder / "label.labels.txt").write_text("\n".join([*names.split(), "SP"]))
        assert [pair.label for pair in reader.read_pairs(source)] == labels
    next(folder.glob("*array_record*")).unlink()
    with pytest.raises(UserError, match="cannot be read.*array_record"):
        reader.read_pairs(source)


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(40 << 20))
    return packed.getvalue()


REFUSED = {
    "empty.csv": ("", "empty"),
    "header-only.csv": ("source,target\n", "no pair"),
    "names-only.csv": ("Frage 1,Frage 2\n", "a header and no pair"),
    "one-bad-label.tsv": ("a b\tc d\t1\ne f\tg h\tn/a\ni j\tk l\t0\n", "unknown label"),
    "ragged.csv": (CSV + "a,b,1,c\n", "line 5: 4 field"),
    "short.tsv": ("source\ttarget\na\tb\nc\n", "line 3: 1 field"),
    "label.csv": (CSV + "a,b,maybe\n", "line 5: unknown label 'maybe'"),
    "open-quote.csv": (CSV + '"a,b,1\nc,d,0\n', "line 5: broken quoting"),
    "three-texts.csv": ("x,y,z\na b,c d,e f\n", "--first-column"),
    "tagged.tsv": ("Where is Paris?\tquestion\nShut the door\tcommand\n", "--first-column"),
    "languages.csv": ("source,target,a,b\nen,de,How are you?,Wie geht es dir?\n", "--first-column"),
    "reviewed.csv": ("source,target,reviewed\na b,c d,yes\n", "'reviewed'.*--label-column"),
    "short-first.csv": ("Alter Satz,Neuer Satz\nWo ist Rom?,Wo liegt Rom?\n", "a header or data"),
    "nested.jsonl": ('{"source": "a b", "target": ["c d", "e f"]}', "'target' holds a list"),
    "tagged.csv": ("text,intent\nfix my kettle,repair\nI want one,buy\n", "--first-column"),
    "mixed.csv": (("source,target\nதமிழ்,மொழி\n").encode() + b"caf\xe9,a\n", "--encoding"),
    "late.csv": (("source,target\n" + "é,b\n" * 20_000).encode() + b"\xe9,a\n", "20002: not utf-8"),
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


CHARACTER = st.sampled_from("ab1 \t\r\n\",;|\\'{<") | st.characters(
    exclude_categories=["Cc", "Cs", "Cn"]
)
TEXT = st.text(CHARACTER, max_size=12).filter(normalize)
TABLE = st.lists(st.tuples(TEXT, TEXT, st.sampled_from(["P", "SP", "NP"])), min_size=1, max_size=6)
NAMES = ("sentence1", "sentence2", "label")


def one_reading(rows):
    """A quoted tab and line break in one row of a TSV can look just like two stray quotes."""
    return not any("\t" in a + b and {"\r", "\n"} & set(a + b) for a, b, _ in rows)


def as_read(rows):
    return [Pair(normalize(a), normalize(b), label) for a, b, label in rows]


@given(TABLE, st.sampled_from([".tsv", ".csv", ".xlsx"]))
def test_what_is_written_reads_back(tmp_path, rows, suffix):
    rows = [(f"x{a}", f"x{b}", c) for a, b, c in rows] if suffix == ".csv" else rows  # No formulas.
    assume(suffix != ".tsv" or one_reading(rows))
    writer.write_table(tmp_path / f"a{suffix}", [NAMES, *rows])
    assert reader.read_pairs(str(tmp_path / f"a{suffix}")) == as_read(rows)


@settings(max_examples=300)
@given(
    TABLE,
    st.sampled_from("\t,;|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_dialect_reads_back(file, rows, delimiter, ending, quoting, encoding):
    assume(delimiter != "\t" or one_reading(rows))
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([NAMES, *rows])
    content = text.getvalue().replace("\r\n", ending).encode(encoding)
    assert reader.read_pairs(file("a.csv", content)) == as_read(rows)


@given(TABLE, st.booleans())
def test_json_and_xml_read_back(file, rows, escaped):
    objects = [dict(zip(NAMES, row, strict=True)) for row in rows]
    fields = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in own.items()) for own in objects)
    for name, content in {
        "a.json": json.dumps(objects, ensure_ascii=escaped),
        "a.jsonl": "\n".join(json.dumps(own, ensure_ascii=escaped) for own in objects),
        "a.xml": f"<Data>{''.join(f'<Paraphrase>{own}</Paraphrase>' for own in fields)}</Data>",
    }.items():
        assert reader.read_pairs(file(name, content)) == as_read(rows)


PIECE = st.binary(max_size=3) | st.sampled_from(
    [b"PK\x03\x04", b"\x1f\x8b", b"\xff\xfe", b"sep=", b"text", b"source", b"target", b"a b", b"{}"]
    + [b'{"data":', b'"columns"', b"[]", b"null", b"<Paraphrase>"]
    + [bytes([c]) for c in b'\t\n\r,;"[]{}:01 ']
)  # fmt: skip


@settings(max_examples=400)
@given(st.lists(PIECE, max_size=14), st.sampled_from([*reader.TABLE_SUFFIXES, ".txt"]))
def test_any_bytes_give_records_or_a_user_error(file, pieces, suffix):
    path = file(f"a{suffix}", b"".join(pieces))
    with contextlib.suppress(UserError):
        assert all(pair.first and pair.second for pair in reader.read_pairs(path))
    with contextlib.suppress(UserError):
        assert sentences(path)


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
