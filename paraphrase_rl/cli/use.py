"""The commands that use a model on a user's text: `generate`, `detect` and `mine`."""

import argparse
import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import regex

from paraphrase_rl import api, assets, files
from paraphrase_rl.cli.common import read_options, to_json
from paraphrase_rl.data_prep import documents, rasa, reader, writer
from paraphrase_rl.data_prep.reader import Record
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import batching
from paraphrase_rl.text.tokens import printable

_log = logging.getLogger(__name__)
_CHUNK = 1024
_OTHER_SCRIPT = regex.compile(r"(?!\p{Latin})\p{L}")

Result = tuple[Record, dict[str, Any]]


def _answers(
    records: Iterable[Record], answer: Callable[[list[Record]], list[Any]]
) -> Iterator[Result]:
    """Streams a chunk at a time, giving each result its record's id and other columns."""
    total = truncated = unanswered = 0
    for chunk in batching.chunks(records, _CHUNK):
        for record, result in zip(chunk, answer(chunk), strict=True):
            total += 1
            truncated += result.truncated
            unanswered += result.reason is not None
            yield record, dataclasses.asdict(result) | {"id": record.id, "fields": record.fields}
    if truncated:
        _log.warning("%d of %d inputs were too long for the model to read whole", truncated, total)
    if unanswered and total > 1:
        _log.warning("%d of %d inputs got no answer; their records say why", unanswered, total)


def _checked_for_script(records: Iterable[Record], model: str | None) -> Iterator[Record]:
    """Warns once if the bundled detector, which is the default, meets text that is not English."""
    check = model in (None, assets.DEFAULTS["detection"])
    for record in records:
        text = "".join(record.sentences)
        if check and 2 * len(_OTHER_SCRIPT.findall(text)) > sum(map(str.isalpha, text)):
            check = False
            _log.warning(
                "input %s is not English, and the bundled detector knows no other language; "
                "train one with --config=dpil:compare, and name it with --model",
                record.id,
            )
        yield record


def _table(
    results: Iterable[Result], rows: Callable[[Result], list[dict[str, Any]]]
) -> Iterator[list[Any]]:
    header: list[str] = []
    for record, result in results:
        for row in rows((record, result)):
            row = {
                "id": record.id,
                **row,
                "reason": result["reason"],
                "truncated": result["truncated"],
            }
            if not header:
                header = [
                    *row,
                    *(f"input_{name}" if name in row else name for name in record.fields),
                    "paraphrase_rl_model" if "model" in record.fields else "model",
                ]
                yield header
            yield [*row.values(), *record.fields.values(), result["model"]]


def _emit(
    args: argparse.Namespace,
    results: Iterable[Result],
    rows: Callable[[Result], list[dict[str, Any]]],
    text: Callable[[dict[str, Any]], str],
) -> None:
    if args.out is None:
        for _, result in results:
            print(to_json(result) if args.json else printable(text(result)))
        return
    inputs = [args.input or ""]
    if args.out.suffix.lower() in writer.SUFFIXES:
        writer.write_table(args.out, _table(results, rows), inputs)
    elif args.out.suffix.lower() == ".jsonl":
        with files.atomic(args.out, inputs) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(to_json(result) + "\n" for _, result in results)
    else:
        raise UserError(
            f"--out must end in .jsonl, {', '.join(writer.SUFFIXES)}, not '{args.out.name}'"
        )


def _refuse_whole_file(path: str) -> None:
    for suffixes, kind, command in (
        (rasa.SUFFIXES, "YAML", f"augment {path} --out FILE"),
        (documents.MARKDOWN, "Markdown", f"rewrite {path}"),
    ):
        if reader.suffix_of(path) in suffixes:
            raise UserError(
                f"{path} is {kind}, not a list of sentences: use `paraphrase-rl {command}`, or "
                "give it on standard input to read it as plain lines"
            )


def generate(args: argparse.Namespace) -> None:
    if bool(args.texts) == bool(args.input):
        raise UserError("give either sentences, each in quotes, or --input FILE")
    path = "-" if args.texts == ["-"] else args.input
    records: Iterable[Record] = [Record((text,), i, {}) for i, text in enumerate(args.texts, 1)]
    if path:
        _refuse_whole_file(path)
        records = reader.read_sentences(path, read_options(args))
    detector = args.detector if args.decode == "guarded" else "none"
    model = api.Paraphraser.load(args.model, step=args.step, detector=detector, prompt=args.prompt)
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

    answers = _answers(
        records, lambda chunk: model.paraphrase([r.sentences[0] for r in chunk], **options)
    )
    _emit(args, answers, rows, text)


def detect(args: argparse.Namespace) -> None:
    if len(args.texts) != (0 if args.input else 2):
        raise UserError("give two sentences, each in quotes, or --input FILE")
    records: Iterable[Record] = [Record(tuple(args.texts), 1, {})]
    if args.input:
        unlabelled = dataclasses.replace(read_options(args), label_column="none")
        records = reader.read_records(args.input, 2, unlabelled)
    model = api.Detector.load(args.model, step=args.step)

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

    records = _checked_for_script(records, args.model)
    answers = _answers(
        records, lambda c: model.predict([r.sentences for r in c], threshold=args.threshold)
    )
    _emit(args, answers, rows, text)


def mine(args: argparse.Namespace) -> None:
    sentences = reader.read_sentences(args.input, read_options(args))
    records = list(_checked_for_script(sentences, args.model))
    model = api.Detector.load(args.model, step=args.step)
    texts = [record.sentences[0] for record in records]
    found = model.mine(texts, threshold=args.threshold, neighbours=args.neighbours)
    if args.json:
        clusters = [
            [{"id": records[i].id, "text": texts[i], "fields": records[i].fields} for i in cluster]
            for cluster in found
        ]
        print(to_json({"sentences": len(records), "clusters": clusters}))
        return
    for cluster in found:
        print(*(printable(f"{records[i].id}\t{texts[i]}") for i in cluster), sep="\n", end="\n\n")
    _log.info("%d cluster(s) among %d sentences", len(found), len(records))
