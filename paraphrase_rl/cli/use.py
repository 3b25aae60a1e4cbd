"""The commands that use a model on a user's text: `generate` and `detect`."""

import argparse
import dataclasses
import logging
from collections.abc import Iterable
from typing import Any

from paraphrase_rl import api
from paraphrase_rl.cli.common import read_options
from paraphrase_rl.cli.records import Result, answers, emit, refuse_whole_file
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.reader import Record
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)


def generate(args: argparse.Namespace) -> None:
    if bool(args.texts) == bool(args.input):
        raise UserError("give either sentences, each in quotes, or --input FILE")
    path = "-" if args.texts == ["-"] else args.input
    records: Iterable[Record] = [Record((text,), i, {}) for i, text in enumerate(args.texts, 1)]
    if path:
        refuse_whole_file(path)
        records = reader.read_sentences(path, read_options(args))
    detector = args.detector if args.decode == "guarded" else "none"
    model = api.Paraphraser.load(
        args.model, step=args.step, detector=detector, prompt=args.prompt, precision=args.precision
    )
    options = {
        name: getattr(args, name)
        for name in ("n", "decode", "diversity", "keep", "seed", "explain", "protect")
    }

    def rows(result: Result) -> list[dict[str, Any]]:
        found = result[1]["paraphrases"] or [{"text": "", "score": None}]
        return [
            {"source": result[1]["source"], "paraphrase": p["text"], "score": p["score"]}
            for p in found
        ]

    def text(result: dict[str, Any]) -> str:
        """One line an input, or with -n a block that ends in an empty line."""
        for own in result["rejected"]:
            _log.info("input %s, %s: %s", result["id"], own["reason"], own["text"])
        if result["reason"]:
            _log.warning("input %s: %s", result["id"], result["reason"])
        return "\n".join(p["text"] for p in result["paraphrases"]) + "\n" * (
            args.n > 1 and len(args.texts) != 1
        )

    results = answers(
        records, lambda chunk: model.paraphrase([r.sentences[0] for r in chunk], **options)
    )
    emit(args, results, rows, text)


def detect(args: argparse.Namespace) -> None:
    if len(args.texts) != (0 if args.input else 2):
        raise UserError("give two sentences, each in quotes, or --input FILE")
    records: Iterable[Record] = [Record(tuple(args.texts), 1, {})]
    if args.input:
        unlabelled = dataclasses.replace(read_options(args), label_column="none")
        records = reader.read_records(args.input, 2, unlabelled)
    model = api.Detector.load(args.model, step=args.step, precision=args.precision)

    def rows(result: Result) -> list[dict[str, Any]]:
        (first, second), probs = result[0].sentences, result[1]["probabilities"]
        row = {"sentence1": first, "sentence2": second, "label": result[1]["label"]}
        return [row | {f"probability_{label}": probs.get(label) for label in model.labels}]

    def text(result: dict[str, Any]) -> str:
        probs = " ".join(f"{label}={p:.3f}" for label, p in result["probabilities"].items())
        cells = [
            result["label"] or "-",
            probs or result["reason"],
            *["truncated"] * result["truncated"],
        ]
        return "\t".join([str(result["id"])] * bool(args.input) + cells)

    results = answers(
        records, lambda c: model.predict([r.sentences for r in c], threshold=args.threshold)
    )
    emit(args, results, rows, text)
