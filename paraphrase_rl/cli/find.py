"""The commands that search lists of sentences: `mine` and `match`."""

import argparse
import dataclasses
import functools
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from paraphrase_rl import api
from paraphrase_rl.cli import records
from paraphrase_rl.cli.common import read_options, to_json
from paraphrase_rl.cli.records import Result
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Record
from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import printable

_log = logging.getLogger(__name__)


def _item(record: Record) -> dict[str, Any]:
    return {"id": record.id, "text": record.sentences[0], "fields": record.fields}


def mine(args: argparse.Namespace) -> None:
    listed = list(reader.read_sentences(args.input, read_options(args)))
    model = api.Detector.load(args.model, step=args.step, precision=args.precision)
    options = {name: getattr(args, name) for name in ("threshold", "neighbours", "embedder")}
    mined = functools.cache(lambda: model.mined([r.sentences[0] for r in listed], **options))

    def results() -> Iterator[Result]:
        found = mined()
        numbers = {i: number for number, own in enumerate(found.clusters, 1) for i in own}
        firsts = {i: listed[own[0]].id for own in found.clusters for i in own[1:]}
        for i, record in enumerate(listed):
            place = {"cluster": numbers.get(i), "duplicate_of": firsts.get(i)}
            rest = {"reason": found.reasons.get(i), "model": found.models[i]}
            yield record, _item(record) | place | rest

    if args.out:
        columns = "text", "cluster", "duplicate_of"
        records.write(args, results(), lambda own: [{name: own[1][name] for name in columns}])
    clusters = [[_item(listed[i]) for i in cluster] for cluster in mined().clusters]
    unread = [{"id": listed[i].id, "reason": why} for i, why in sorted(mined().reasons.items())]
    for own in unread[:10]:
        _log.warning("input %s was not judged: %s", own["id"], own["reason"])
    if args.json:
        name = ", ".join(dict.fromkeys(mined().models))
        found = {"sentences": len(listed), "clusters": clusters, "unread": unread, "model": name}
        print(to_json(found))
        return
    for cluster in () if args.out else clusters:
        print(*(printable(f"{own['id']}\t{own['text']}") for own in cluster), sep="\n", end="\n\n")
    _log.info("%d cluster(s) among %d sentences", len(clusters), len(listed))


def match(args: argparse.Namespace) -> None:
    if bool(args.texts) == bool(args.input):
        raise UserError("give either sentences, each in quotes, or --input FILE")
    if args.input == args.against == "-":
        raise UserError("only one of --input and --against can be standard input")
    inputs: Iterable[Record] = [Record((text,), i, {}) for i, text in enumerate(args.texts, 1)]
    if args.input:
        inputs = reader.read_sentences(args.input, read_options(args))
    reading = ReadOptions(args.against_column, encoding=args.encoding)
    try:
        entries = list(reader.read_sentences(args.against, reading))
    except UserError as error:
        raise UserError(str(error).replace("--first-column", "--against-column")) from error
    if empty := [str(entry.id) for entry in entries if not entry.sentences[0]]:
        _log.warning("%s: empty entries match nothing: %s", args.against, ", ".join(empty[:10]))
    model = api.Detector.load(args.model, step=args.step, precision=args.precision)
    texts = [entry.sentences[0] for entry in entries]
    matcher = model.matcher(texts, args.k, threshold=args.threshold, embedder=args.embedder)
    names = dict.fromkeys(name for entry in entries for name in entry.fields)

    def answer(chunk: list[Record]) -> list[api.Matches]:
        results = matcher([record.sentences[0] for record in chunk])
        for result in results:
            for i, own in enumerate(result.matches):
                entry = entries[int(own.id) - 1]
                result.matches[i] = dataclasses.replace(own, id=entry.id, fields=entry.fields)
        return results

    def rows(result: Result) -> list[dict[str, Any]]:
        none: dict[str, Any] = {"id": None, "text": None, "score": None, "fields": {}}
        return [
            {"text": result[1]["text"], "match_id": own["id"], "match": own["text"]}
            | {"score": own["score"], **{f"entry_{n}": own["fields"].get(n) for n in names}}
            for own in result[1]["matches"] or [none]
        ]

    def text(result: dict[str, Any]) -> str:
        lines = [f"\t{own['score']:.2f}\t{own['id']}\t{own['text']}" for own in result["matches"]]
        lines = lines or [f"\t{result['reason'] or 'no match'}"]
        return "\n".join([f"{result['id']}\t{result['text']}", *lines])

    records.emit(args, records.answers(inputs, answer), rows, text)
