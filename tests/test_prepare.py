from collections import Counter

import numpy as np
import pytest

from paraphrase_rl import runs
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep import filters, reader, splits
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.settings import Settings
from paraphrase_rl.training import data


def test_a_cluster_stays_together():
    pairs = [Pair("A", "B"), Pair("b!", "C"), Pair("D", "E")]
    assert splits.clusters(pairs) == [[0, 1], [2]]
    for seed in range(5):
        rest, (held,) = splits.split(pairs, [1], "clusters", seed)
        assert (sorted(rest), held) == (pairs[:2], pairs[2:])


def test_folds_of_a_sorted_file_are_shuffled_and_stratified():
    pairs = [Pair(str(i), "x", "P" if i < 40 else "NP") for i in range(100)]
    folds = [splits.fold(pairs, i, 5, seed=0) for i in range(5)]
    assert sorted(pair for _, held in folds for pair in held) == sorted(pairs)
    for rest, held in folds:
        assert Counter(pair.label for pair in held) == {"P": 8, "NP": 12}
        assert sorted(rest + held) == sorted(pairs)
    assert folds[0][1] not in (pairs[::5], pairs[:8] + pairs[40:52])


@pytest.mark.parametrize("limit", [3000, 5000])
@pytest.mark.parametrize("labels", [["P", "NP"] * 5000, ["P"] * 5000 + ["NP"] * 5000])
def test_a_subset_keeps_the_shares_of_alternating_or_sorted_labels(labels, limit):
    subset = data.spread([Pair(str(i), "b", label) for i, label in enumerate(labels)], limit)
    assert len(set(subset)) == limit
    assert sum(pair.label == "P" for pair in subset) / limit == pytest.approx(0.5, abs=0.03)


def test_audit(cli, tmp_path):
    (tmp_path / "a.tsv").write_text("source\ttarget\na\tb\nB\tA.\nc\td\n")
    (tmp_path / "b.tsv").write_text("source\ttarget\nb\ta\nd\tx\ny\tc\nz\tw\n")
    result = cli("audit", tmp_path / "a.tsv", tmp_path / "b.tsv", "--json").json
    assert [result[key] for key in ("pairs_seen", "sources_seen", "duplicates")] == [25, 50, 1]


@pytest.mark.parametrize(("split", "leaks"), [("clusters", False), ("pairs", True)])
def test_only_a_split_of_pairs_leaks_sentences(cli, tmp_path, split, leaks):
    counts = cli("prepare", "sample:train", "--out", tmp_path, "--split", split, "--json").json
    parts = [counts[name] for name in ("train", "valid", "test", "duplicates")]
    assert sum(parts) == len(reader.read_pairs("sample:train")) and min(parts) > 0
    found = cli("audit", tmp_path / "train.tsv", tmp_path / "test.tsv", "--json").json
    assert found["pairs_seen"] == 0 and (found["sources_seen"] + found["targets_seen"] > 0) == leaks
    assert cli("prepare", "sample:train", "--out", tmp_path).refused("not an empty folder")


def test_sizes_and_parallel_files(cli, tmp_path):
    for side in "ab":
        (tmp_path / f"{side}.txt").write_text("".join(f"{side}, number {i}\n" for i in range(20)))
    command = (
        "prepare",
        tmp_path / "a.txt",
        tmp_path / "b.txt",
        "--out",
        tmp_path / "out",
        "--json",
    )
    assert cli(*command, "--sizes=quora").refused("134,000", "20")
    assert cli(*command, "--sizes=10,2,3").json == {
        "train": 10,
        "valid": 2,
        "test": 3,
        "duplicates": 0,
        "unused": 5,
    }


def test_tfds_round_trip_trains_like_the_files(cli, tmp_path):
    prepared = cli("prepare", "sample:train", "--out", tmp_path / "out", "--tfds", "--json")
    source = prepared.json["tfds"]
    assert "partial" not in prepared.err
    from_tfds = loading.load(
        "qqp", {f"data.{s}": f"{source}[{s}]" for s in ("train", "valid", "test")}
    )
    from_files = loading.load("qqp", {"data.dir": str(tmp_path / "out")})
    assert runs.load_data(Settings.of(from_tfds)) == runs.load_data(Settings.of(from_files))
    assert cli("audit", f"{source}[nope]", "sample:test").refused("nope")
    assert cli("audit", "tfds:absent[train]", "sample:test").refused("no prepared dataset")


def test_each_filter_drops_its_own_pairs(cli, tmp_path):
    rows = [
        ("Shut the door.", "Close the door."),
        ("It's late, so go home.", "It is late so go home!"),
        ("Where is the BANK?", "Which way to the bank?"),
        ("One two three four five six seven.", "Count."),
        ("Pull the door to.", "close the door"),
        ("I am hungry.", "I want food."),
    ]
    (tmp_path / "in.tsv").write_text(
        "".join(f"{a}\t{b}\n" for a, b in [("source", "target"), *rows])
    )
    (tmp_path / "test.csv").write_text("id,text\n1,where is the bank\n")
    flags = "--min-distance=0.25", "--max-words=6", "--max-uses=1", "--sizes=0,0,0", "--json"
    out, exclude = tmp_path / "out", ("--exclude", tmp_path / "test.csv")
    counts = cli("prepare", tmp_path / "in.tsv", *flags, "--out", out, *exclude).json
    assert [counts[key] for key in ("excluded", "too_long", "near_copies", "overused")] == [1] * 4
    assert sorted(pair[:2] for pair in reader.read_pairs(str(out / "train.tsv"))) == [
        rows[5],
        rows[0],
    ]


def test_the_judge_s_filter_passes_from_a_half():
    pairs = [Pair("a", "b"), Pair("c", "d")]
    judged = filters.apply(pairs, filters.Filters(judge=lambda _: np.array([0.49, 0.5])))
    assert judged == (pairs[1:], {"not_entailed": 1})


def test_parts_of_size_zero_are_no_obstacle_to_training(cli, tmp_path):
    counts = cli("prepare", "sample:test", "--sizes=0,0,0", "--out", tmp_path / "d", "--json").json
    settings = Settings.of(loading.load("mrpc", {"data.dir": str(tmp_path / "d")}))
    loaded = data.load(settings.data, reader.read_labelled)
    assert (
        len(loaded.train) + len(loaded.valid) == counts["train"]
        and loaded.valid
        and not loaded.test
    )
