"""`mine` and `match`, with detectors that need no download."""

import csv
import dataclasses

import numpy as np
import pytest

from paraphrase_rl import Detector, UserError
from paraphrase_rl.retrieval import matching, mining, tfidf
from paraphrase_rl.text import scripts

A, B, OSLO = "How do I fix my kettle?", "How can I repair my kettle?", "When should I visit Oslo?"
QUICK = "--model=english-detector"


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_mining_does_not_chain():
    pairs, chances = np.array([[0, 1], [1, 2], [0, 2], [3, 4]]), np.array([0.9, 0.6, 0.1, 0.7])
    owner = mining.cluster(np.eye(6), pairs, chances, 0.5)
    assert owner[0] == owner[1] and owner[3] == owner[4] and len(set(owner)) == 4
    links = np.array([[0, 1], [1, 2], [3, 4], [4, 5], [2, 3]])
    chances = np.array([0.9, 0.9, 0.9, 0.9, 0.8])
    two_topics, one_topic = np.eye(2)[[0, 0, 0, 1, 1, 1]], np.ones((6, 1))
    assert len(set(mining.cluster(two_topics, links, chances, 0.5))) == 2
    assert len(set(mining.cluster(one_topic, links, chances, 0.5))) == 1


def test_mine(cli, detector, tmp_path):
    (tmp_path / "a.txt").write_text(f"{A}\n{OSLO}\n\n{A.upper()}\n")
    flags = "--model", detector, "--input", tmp_path / "a.txt", "--json", "--threshold=1"
    found = cli("mine", *flags).json
    assert [[item["id"] for item in cluster] for cluster in found["clusters"]] == [[1, 4]]
    texts = [A, OSLO, B, "When is it best to visit Oslo?"]
    assert Detector.load(detector).mine(texts, threshold=0, neighbours=1) == [[0, 2], [1, 3]]


def test_mine_writes_every_record_with_its_cluster(cli, tmp_path):
    source, out = tmp_path / "a.csv", tmp_path / "b.csv"
    source.write_text(f"id,text,cluster\nq1,{A},x\nq2,{OSLO},=1+1\nq3,,z\nq4,{A.lower()},w\n")
    assert "q3 was not judged" in cli("mine", QUICK, "--input", source, "--out", out).err
    columns = "id", "cluster", "duplicate_of", "reason", "input_cluster"
    assert [[row[name] for name in columns] for row in table(out)] == [
        ["q1", "1", "", "", "x"],
        ["q2", "", "", "", "'=1+1"],
        ["q3", "", "", "the sentence is empty", "z"],
        ["q4", "1", "q1", "", "w"],
    ]
    assert cli("mine", QUICK, "--input", source, "--out", source).refused("a.csv")
    assert cli("mine", QUICK, "--input", source, "--out", tmp_path / "b.pdf").refused(".csv")


def test_match_keeps_ids_and_columns_and_drops_no_input(cli, tmp_path):
    faq, asked, out = tmp_path / "faq.csv", tmp_path / "in.csv", tmp_path / "out.csv"
    faq.write_text(f"id,question,answer\nf0,,None.\nf1,{A},Descale it.\nf2,{OSLO},In June.\n")
    asked.write_text(
        "text,user\nhow to fix a kettle,ann\n,bo\nZebras gallop.,cy\n" + OSLO + ",di\n"
    )
    command = "match", QUICK, "--input", asked, "--against", faq
    records = cli(*command, "--json").records
    assert [[own["id"] for own in r["matches"]] for r in records] == [["f1"], [], [], ["f2"]]
    assert [r["reason"] for r in records] == [None, "the input has no words", None, None]
    assert records[0]["fields"] == {"user": "ann"}
    best = {"id": "f2", "text": OSLO, "score": 1.0, "fields": {"answer": "In June."}}
    assert records[3]["matches"] == [best]
    every = cli(*command, "--json", "--threshold=0").records[0]["matches"]
    assert len(every) == 2 and every[0]["score"] > 0.5 > every[1]["score"]
    assert cli(*command, "--out", out).status == 0
    assert [(row["user"], row["entry_answer"]) for row in table(out)] == [
        ("ann", "Descale it."), ("bo", ""), ("cy", ""), ("di", "In June."),
    ]  # fmt: skip
    assert cli(*command, "--out", faq).refused("faq.csv") and "Descale" in faq.read_text()
    assert cli(*command, "-k", 0).refused("between 1 and")
    assert cli(*command, "--against-column=title").refused("title")
    faq.write_text("")
    assert cli(*command).refused("faq.csv")


def test_a_match_does_not_depend_on_the_other_inputs():
    model, entries = Detector.load("english-detector"), [A, "", OSLO]
    (alone,), (_, among) = (model.match(own, entries, threshold=0) for own in ([B], [OSLO, B]))
    assert [own.id for own in alone.matches] == [1, 3]
    for one, other in zip(alone.matches, among.matches, strict=True):
        assert other == dataclasses.replace(one, score=pytest.approx(one.score, abs=1e-5))
    with pytest.raises(UserError, match="no entries"):
        model.match([A], [" "])


def test_the_entries_are_embedded_once():
    letters, embedded = tfidf.Letters([A, OSLO]), []

    def embed(texts):
        embedded.extend(texts)
        return letters(texts)

    matcher = matching.Matcher([A, OSLO], embed, lambda pairs: np.full(len(pairs), 0.5))
    assert [matcher([text], 1)[0][0][0] for text in (B, "visiting Oslo")] == [0, 1]
    assert embedded == [A, OSLO, B, "visiting Oslo"]


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("What does மொழி mean?", "Latin"),
        ("Is the café open? ❤️", "Latin"),
        ("48 + 6", "Latin"),
        ("iPhone விலை என்ன?", "Tamil"),
        ("ഇന്നലെ മഴ പെയ്തു.", "Malayalam"),
        ("आज बारिश हुई।", "Devanagari"),
        ("ਅੱਜ ਮੀਂਹ ਪਿਆ।", "Gurmukhi"),
        ("Сегодня дождь.", "other"),
        ("今日は雨です。", "other"),
    ],
)
def test_a_text_s_script(text, script):
    assert scripts.of(text) == script
