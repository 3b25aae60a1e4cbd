"""The commands that need no trained model: `score`, `prepare` and `audit`."""

import argparse

from paraphrase_rl import api
from paraphrase_rl.cli.common import read_options, show
from paraphrase_rl.data_prep import audit as leakage
from paraphrase_rl.data_prep import prepare as preparation
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.filters import Filters
from paraphrase_rl.errors import UserError


def score(args: argparse.Namespace) -> None:
    paths = [args.hypotheses, args.references, *filter(None, [args.sources])]
    lines = reader.aligned_lines(paths, args.encoding)
    if not lines[0]:
        raise UserError(f"{args.references}: the file is empty")
    options = {"vectors": args.vectors, "bertscore": args.bertscore, "tokenizer": args.tokenizer}
    sources = lines[2] if args.sources else None
    show(api.score(lines[0], lines[1], sources, meteor=not args.no_meteor, **options), args.json)


def _sizes(text: str | None) -> tuple[int, int, int] | None:
    if text is None or text in preparation.PAPER_SIZES:
        return preparation.PAPER_SIZES.get(text or "")
    parts = text.split(",")
    if len(parts) != 3 or not all(part.isdecimal() for part in parts):
        raise UserError(f"--sizes must be TRAIN,VALID,TEST, quora or twitter, not '{text}'")
    return int(parts[0]), int(parts[1]), int(parts[2])


def _filters(args: argparse.Namespace) -> Filters:
    judge = None
    if args.entailed or args.judge:
        from paraphrase_rl import runs  # Only a judge needs JAX.
        from paraphrase_rl.configs.base import ENTAILMENT_JUDGE

        judge = runs.load_judge(args.judge or ENTAILMENT_JUDGE)
    return Filters(tuple(args.exclude), args.min_distance, judge, args.max_uses, args.max_words)


def prepare(args: argparse.Namespace) -> None:
    only = args.paraphrases_only or args.sizes in preparation.PAPER_SIZES
    plan = preparation.Plan(
        args.split, _sizes(args.sizes), only, args.seed, args.tfds, _filters(args)
    )
    show(preparation.prepare(args.files, args.out, plan, read_options(args)), args.json)


def audit(args: argparse.Namespace) -> None:
    train, test = (reader.read_pairs(path, read_options(args)) for path in (args.train, args.test))
    show(leakage.audit(train, test), args.json)
