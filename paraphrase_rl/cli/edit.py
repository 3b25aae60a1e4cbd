"""The commands that edit a whole file: `rewrite` and `augment`."""

import argparse
import dataclasses
import difflib
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

from paraphrase_rl import api, files
from paraphrase_rl.cli.common import to_json
from paraphrase_rl.data_prep import documents, rasa, reader
from paraphrase_rl.editing import augmenting
from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import printable

_log = logging.getLogger(__name__)
_COLOURED = "\x1b[31;9m{}\x1b[0m", "\x1b[32m{}\x1b[0m"
_BRACKETED = "[-{}-]", "{{+{}+}}"
_SHOWN = 10


def _load(args: argparse.Namespace) -> api.Paraphraser:
    return api.Paraphraser.load(
        args.model,
        step=args.step,
        detector=args.detector,
        prompt=args.prompt,
        precision=args.precision,
    )


def _wording(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("diversity", "keep", "protect")}


def _word_diff(old: str, new: str, styles: tuple[str, str]) -> Iterator[str]:
    before, after = printable(old).split(), printable(new).split()
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            yield from before[i:j]
        else:
            parts = zip(styles, (before[i:j], after[k:m]), strict=True)
            yield from (style.format(" ".join(words)) for style, words in parts if words)


def rewrite(args: argparse.Namespace) -> None:
    suffix = reader.suffix_of(args.file)
    if suffix in (*reader.TABLE_SUFFIXES, *rasa.SUFFIXES):
        raise UserError(f"{args.file} is a data file, and not prose; use `augment` or `generate`")
    if suffix not in ("", ".txt", ".text", *documents.MARKDOWN):
        raise UserError(f"{args.file}: `rewrite` reads plain text (.txt) and Markdown (.md) only")
    if args.json and args.diff:
        raise UserError("give either --json or --diff")
    if args.out:
        files.refuse_overwrite(args.out, [args.file])
    document = documents.read(args.file, args.encoding)
    markdown = suffix not in (".txt", ".text")
    result = _load(args).rewrite(document.text, markdown=markdown, **_wording(args))
    if args.out:
        with files.atomic(args.out, [args.file]) as scratch:
            scratch.write_bytes(result.text.encode(document.encoding))
    changed = [change for change in result.sentences if change.replacement]
    if args.json:
        print(*(to_json(dataclasses.asdict(change)) for change in result.sentences), sep="\n")
    elif args.diff:
        styles = _COLOURED if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else _BRACKETED
        for change in changed:
            print(f"{change.line}:", *_word_diff(change.source, change.replacement or "", styles))
    elif not args.out and sys.stdout.isatty():
        print(printable(result.text.replace("\r\n", "\n")), end="")
    elif not args.out:
        sys.stdout.buffer.write(result.text.encode(document.encoding))
    _log.info("reworded %d of %d sentences", len(changed), len(result.sentences))


def augment(args: argparse.Namespace) -> None:
    augmenting.check_paths(args.file, args.out)
    reading = ("first_column", "label_column", "id_column", "encoding")
    options = {name: getattr(args, name) for name in ("balance", "embedder", *reading)}
    result = _load(args).augment(args.file, args.out, args.n, **options, **_wording(args))
    if args.json:
        print(to_json(dataclasses.asdict(result)))
        return
    lines = [f"added {result.added} examples to {result.examples}, in {args.out}"]
    lines += [f"rejected {sum(result.rejected.values())} candidates"]
    lines += [f"{count:>7}  {reason}" for reason, count in result.rejected.items()]
    lines += [f"{len(result.unanswered)} examples got no paraphrase"]
    lines += [f"  {own.text}" for own in result.unanswered[:_SHOWN]]
    lines += ["  ... (--json lists all, with the reasons)"] * (len(result.unanswered) > _SHOWN)
    print(printable("\n".join(lines)))
