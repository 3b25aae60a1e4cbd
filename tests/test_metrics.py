import importlib.util
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from support import finish, start

from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.vectors import read_vectors
from paraphrase_rl.metrics import classification, embedding, meteor, overlap


@pytest.fixture
def flags(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name).write_text(text, "utf-8")
        return [
            "score",
            "--json",
            "--no-meteor",
            *(f"--{name}={tmp_path / name}" for name in texts),
        ]

    return write


def test_empty_and_punctuation_only_lines_count(cli, flags):
    result = cli(*flags(hypotheses="a b\n\n.\n", references="a b\nc d\ne f\n"))
    assert result.json["rouge1"] == pytest.approx(33.33, abs=0.01) and result.json["pairs"] == 3
    assert result.json["emb_average"] is None and "--vectors" in result.err
    assert result.json["ibleu"] is None and "--sources" in result.err


def test_tamil_scores_100_against_itself(cli, flags):
    scores = cli(*flags(hypotheses="தமிழ் மொழி\n", references="தமிழ் மொழி\n")).json
    assert [scores[name] for name in ("rouge1", "rouge2", "rougeL", "bleu2")] == pytest.approx(
        [100] * 4
    )


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [("我想学习英语", "我想学习法语"), ("ねこがすきだ", "ねこもすきだ")],
)
def test_scripts_without_spaces_are_scored_by_character(cli, flags, hypothesis, reference):
    scores = cli(*flags(hypotheses=hypothesis, references=reference)).json
    assert [scores["rouge1"], scores["rouge2"]] == pytest.approx([100 * 5 / 6, 100 * 3 / 5])
    assert scores["bleu2"] == pytest.approx(100 * 0.5**0.5)


def test_both_spellings_of_a_chillu_are_one_word(cli, flags):
    joined = "\u200bഅവന്\u200d വീട്ടില്\u200d പോയി"
    assert cli(*flags(hypotheses="അവൻ വീട്ടിൽ പോയി", references=joined)).json["rouge1"] == 100


def test_a_carriage_return_inside_a_line_shifts_nothing(cli, flags):
    scores = cli(*flags(hypotheses="a\rb\nc d\n", references="a b\nc\rd\n")).json
    assert (scores["pairs"], scores["rouge2"]) == (2, 100)


def test_files_of_different_lengths_are_refused(cli, flags):
    assert cli(*flags(hypotheses="a\nb\n", references="a\nb\nc\n")).refused("has 2", "has 3")


def test_a_copy_may_differ_in_case_and_punctuation(cli, flags):
    command = flags(
        hypotheses="how are you\nnew words\n",
        references="a\nb\n",
        sources="How are you?\nOld words\n",
    )
    scores = cli(*command).json
    assert scores["copy_rate"] == 50 and scores["baselines"]["copy"]["copy_rate"] == 100
    assert finish(start(*command))[0] == cli(*command).out


@given(
    st.lists(st.tuples(*[st.lists(st.sampled_from("abc"), max_size=7)] * 3), min_size=1, max_size=5)
)
def test_bleu_from_sentence_statistics_is_corpus_bleu(rows):
    hyps, refs, srcs = zip(*rows, strict=True)

    def bleu(others, order):
        metric = sacrebleu.BLEU(tokenize="none", max_ngram_order=order)
        return metric.corpus_score(
            [" ".join(h) for h in hyps], [[" ".join(o) for o in others]]
        ).score

    scores = overlap.summarise(overlap.statistics(hyps, refs, srcs))
    assert [scores["bleu2"], scores["bleu_ori1"]] == pytest.approx([bleu(refs, 2), bleu(srcs, 1)])
    assert scores["ibleu"] == pytest.approx(0.8 * bleu(refs, 4) - 0.2 * bleu(srcs, 4))


def test_copying_has_its_published_scores(corpora):
    pairs = reader.read_pairs(str(corpora / "quora" / "test-unseen.tsv"))
    sources, targets = ([pair[side].split() for pair in pairs] for side in (0, 1))
    scores = overlap.summarise(overlap.statistics(sources, targets, sources))
    actual = [scores[name] for name in ("bleu2", "bleu4", "rouge1", "rouge2", "ibleu")]
    assert actual == pytest.approx([47.31, 30.48, 62.84, 38.63, 4.38], abs=0.01)


def test_embedding_metrics_by_hand(cli, flags):
    scores = cli(
        *flags(hypotheses="a b zzz\n", references="c\n", vectors="a 1 0\nb 0 -2\nc 3 4\n")
    ).json
    pooled = 100 * (0.6 - 1.6) / 5**0.5
    actual = [scores[name] for name in embedding.WORD_METRICS]
    assert actual == pytest.approx([pooled, pooled, 100 * ((0.6 - 0.8) / 2 + 0.6) / 2], rel=1e-5)


def test_word2vec_text_and_binary_agree(tmp_path):
    (tmp_path / "v.txt").write_text("2 2\nA 1 0.5\nb 0 2\n")
    (tmp_path / "v.bin").write_bytes(
        b"2 2\nA " + np.float32([1, 0.5]).tobytes() + b"\nb " + bytes(8)
    )
    for name in ("v.txt", "v.bin"):
        assert {k: v.tolist() for k, v in read_vectors(str(tmp_path / name), {"a"}).items()} == {
            "a": [1, 0.5]
        }


def test_bert_score_and_bert_ibleu_by_hand():
    mark = [0, 0, 1.0]
    a, b = np.array([mark, [1, 0, 0], mark]), np.array([mark, [1, 0, 0], [0, 1, 0], mark])
    assert embedding.bert_score([a], [b])[0] == pytest.approx(2 / 3)
    scores = embedding.bert_ibleu(np.array([0.5, 1.0]), ["a b", "a b"], ["c d", "a b"])
    assert scores == pytest.approx([5 / (4 / 0.5 + 1), 0])


needs_meteor = pytest.mark.skipif(
    not (shutil.which("java") and importlib.util.find_spec("pycocoevalcap")),
    reason="needs Java and METEOR",
)


@needs_meteor
def test_meteor_runs_from_a_path_with_a_space(tmp_path, monkeypatch):
    (installed,) = importlib.util.find_spec("pycocoevalcap").submodule_search_locations
    package = tmp_path / "my packages" / "pycocoevalcap"
    (package / "meteor").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(Path(installed, "meteor", "meteor-1.5.jar"), package / "meteor")
    (package / "meteor" / "data").symlink_to(Path(installed, "meteor", "data"))
    monkeypatch.syspath_prepend(package.parent)
    with meteor.scorer("en") as score:
        assert score([["a", "big", "cat"]], [["a", "large", "cat"]]) == pytest.approx(
            91.43, abs=0.01
        )


@needs_meteor
@pytest.mark.parametrize(
    ("script", "patience", "reason"), [("exec sleep 600", 0.2, "no answer in"), ("", 60, "stopped")]
)
def test_a_silent_meteor_is_given_up(tmp_path, monkeypatch, script, patience, reason):
    (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(meteor, "PATIENCE", patience)
    with pytest.raises(meteor.Unavailable, match=reason), meteor.scorer("en") as score:
        score([["more than a pipe holds"] * 20_000], [["a"]])


@needs_meteor
def test_meteor_survives_its_separator_and_empty_lines():
    same = [["தமிழ்", "|||", "மொழி"]]
    assert meteor.language(same) == "other" and meteor.language([["cat"]]) == "en"
    with meteor.scorer("other") as score:
        assert score(same, same) == pytest.approx(100)
        assert score([[]], same) == 0


@given(
    st.sampled_from([2, 3]), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1)
)
def test_classification_matches_scikit_learn(classes, rows):
    truth, predicted = np.array(rows).T % classes
    names, labels = ["P", "NP"] if classes == 2 else ["P", "SP", "NP"], list(range(classes))
    report = classification.report(classification.confusion(truth, predicted, classes), names)
    each = np.array(
        sk.precision_recall_fscore_support(truth, predicted, labels=labels, zero_division=0)
    )
    np.testing.assert_allclose(
        [list(row.values()) for row in report["per_class"].values()], each.T * [100, 100, 100, 1]
    )
    overall = each[:3, 0] if classes == 2 else each[:3].mean(1)
    assert [report[name] for name in ("precision", "recall", "f1")] == pytest.approx(100 * overall)
    assert report["macro_f1"] == pytest.approx(100 * each[2].mean())
    assert report["accuracy"] == pytest.approx(100 * sk.accuracy_score(truth, predicted))
    one_vs_rest = np.mean([sk.accuracy_score(truth == c, predicted == c) for c in labels])
    assert report["one_vs_rest_accuracy"] == pytest.approx(100 * one_vs_rest)
    matrix = [list(row.values()) for row in report["confusion"].values()]
    assert matrix == sk.confusion_matrix(truth, predicted, labels=labels).tolist()
