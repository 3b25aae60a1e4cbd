"""A stream of input records to a stream of results, printed or written to a file."""

import argparse
import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from paraphrase_rl import files
from paraphrase_rl.cli.common import to_json
from paraphrase_rl.data_prep import documents, rasa, reader, writer
from paraphrase_rl.data_prep.reader import Record
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import batching
from paraphrase_rl.text.tokens import printable

_log = logging.getLogger(__name__)
_CHUNK = 1024

Result = tuple[Record, dict[str, Any]]
Rows = Callable[[Result], list[dict[str, Any]]]


def refuse_whole_file(path: str) -> None:
    for suffixes, kind, command in (
        (rasa.SUFFIXES, "YAML", f"augment {path} --out FILE"),
        (documents.MARKDOWN, "Markdown", f"rewrite {path}"),
    ):
        if reader.suffix_of(path) in suffixes:
            raise UserError(
                f"{path} is {kind}, not a list of sentences: use `paraphrase-rl {command}`, or "
                "give it on standard input to read it as plain lines"
            )


def answers(
    records: Iterable[Record], answer: Callable[[list[Record]], list[Any]]
) -> Iterator[Result]:
    """Streams a chunk at a time, giving each result its record's id and other columns."""
    total = truncated = unanswered = 0
    for chunk in batching.chunks(records, _CHUNK):
        for record, result in zip(chunk, answer(chunk), strict=True):
            total += 1
            truncated += result.truncated
            unanswered += result.reason is not None and not getattr(result, "label", None)
            yield record, dataclasses.asdict(result) | {"id": record.id, "fields": record.fields}
    if truncated:
        _log.warning("%d of %d inputs were too long for the model to read whole", truncated, total)
    if unanswered and total > 1:
        _log.warning("%d of %d inputs got no answer; their records say why", unanswered, total)


def _table(results: Iterable[Result], rows: Rows) -> Iterator[list[Any]]:
    header: list[str] = []
    for record, result in results:
        for row in rows((record, result)):
            row = {"id": record.id, **row}
            row |= {name: result[name] for name in ("reason", "truncated") if name in result}
            if not header:
                header = [
                    *row,
                    *(f"input_{name}" if name in row else name for name in record.fields),
                    "paraphrase_rl_model" if "model" in record.fields else "model",
                ]
                yield header
            yield [*row.values(), *record.fields.values(), result["model"]]


def write(args: argparse.Namespace, results: Iterable[Result], rows: Rows) -> None:
    """The file is opened before the first result is asked for, so a bad one fails at once."""
    inputs = [args.input or "", getattr(args, "against", "")]
    if args.out.suffix.lower() in writer.SUFFIXES:
        writer.write_table(args.out, _table(results, rows), inputs)
    elif args.out.suffix.lower() == ".jsonl":
        with files.atomic(args.out, inputs) as scratch, scratch.open("w", encoding="utf-8") as file:
            file.writelines(to_json(result) + "\n" for _, result in results)
    else:
        raise UserError(
            f"--out must end in .jsonl, {', '.join(writer.SUFFIXES)}, not '{args.out.name}'"
        )


def emit(
    args: argparse.Namespace,
    results: Iterable[Result],
    rows: Rows,
    text: Callable[[dict[str, Any]], str],
) -> None:
    if args.out:
        write(args, results, rows)
        return
    for _, result in results:
        print(to_json(result) if args.json else printable(text(result)))
