"""Every command's flags."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import paraphrase_rl
from paraphrase_rl.errors import UserError

_MODEL = "a work directory, an export or a bundled model; for generation, also a BART or T5 model"
_OVERRIDES = "Any field can be set with --config.a.b=value; see docs/configs.md."


class _Once(argparse.Action):
    """Stores a flag's value, and refuses a second, different one."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("given", {})
        if flag and given.setdefault(self.dest, values) != values:
            parser.error(f"{flag} is given twice, and takes one value")
        setattr(namespace, self.dest, values)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see {self.prog} --help)")


def _step(text: str) -> int | str:
    if text not in ("best", "latest") and not text.isdecimal():
        raise argparse.ArgumentTypeError("expected a step's number, best or latest")
    return int(text) if text.isdecimal() else text


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return int(text)


def _columns(parser: argparse.ArgumentParser, names: str = "first second label id") -> None:
    group = parser.add_argument_group("reading files (a column is a name, or a number from 1)")
    for name in names.split():
        what = f"the {name} sentence" if name in ("first", "second") else f"the {name}"
        group.add_argument(
            f"--{name}-column", default="", metavar="C", help=f"the column of {what}"
        )
    group.add_argument("--encoding", default="", help="if it is not recognised")


def _model(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument("--model", required=required, metavar="M", help=_MODEL)
    parser.add_argument("--step", type=_step, help="a checkpoint: its number, best or latest")


def _precision(parser: argparse.ArgumentParser) -> None:
    choices, what = ("float32", "bfloat16", "int8"), "of a pretrained model's products"
    parser.add_argument("--precision", choices=choices, help=f"{what}; default: the model's own")


def _embedder(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument("--embedder", metavar="M", help=f"finds {purpose}: an encoder, or tfidf")


def _prompt(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--prompt", help='what a BART or T5 model reads, as in "paraphrase: {}"')


def _guarding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--diversity", type=float, default=0.5, help="0 stays close, 1 rewords freely"
    )
    parser.add_argument("--detector", metavar="M", help="the judge of guarded decoding, or none")
    _prompt(parser)
    _precision(parser)


def _decoding(parser: argparse.ArgumentParser, default: str) -> None:
    choices = ("beam", "greedy", "sample", "guarded")
    parser.add_argument("--decode", choices=choices, default=default, help=f"default: {default}")
    parser.add_argument("--seed", type=_whole, default=0, help="for sampling")
    _guarding(parser)


def _protecting(parser: argparse.ArgumentParser) -> None:
    for flag, kind, what in (
        ("keep", "WORD", "a word or phrase"),
        ("protect", "REGEX", "each match"),
    ):
        parser.add_argument(
            f"--{flag}", action="append", default=[], metavar=kind, help=f"keep {what} as typed"
        )


def _resources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--vectors", default="", metavar="F", help="GloVe or word2vec, for emb_*")
    parser.add_argument(
        "--bertscore", default="", metavar="ENCODER", help="adds BERTScore, BERT-iBLEU"
    )
    parser.add_argument("--no-meteor", action="store_true", help="skip METEOR, which starts slowly")


def _training(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _OVERRIDES
    parser.add_argument("--config", required=True, help="NAME or FILE, then :variant[,variant]")
    parser.add_argument("--workdir", required=True, type=Path, help="run again there to resume")


def _streaming(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", metavar="F", help="a file of any size; - is standard input")
    parser.add_argument("--out", type=Path, metavar="F", help="write .jsonl, .tsv, .csv or .xlsx")


def _threshold(parser: argparse.ArgumentParser, default: float | None = None) -> None:
    parser.add_argument(
        "--threshold",
        type=float,
        default=default,
        metavar="P",
        help="the least probability of a paraphrase",
    )


def _filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("filters for a generator's pairs").add_argument
    add(
        "--exclude",
        nargs="+",
        action="extend",
        default=[],
        metavar="F",
        help="drop the pairs with a sentence of these files",
    )
    add("--min-distance", type=float, default=0.0, metavar="D", help="drop near-copies; try 0.25")
    add("--entailed", action="store_true", help="keep the pairs that entail each other")
    add("--judge", metavar="M", help="another entailment model for --entailed, or a detector")
    add("--max-uses", type=_whole, default=0, metavar="N", help="at most N pairs a sentence")
    add("--max-words", type=_whole, default=0, metavar="N", help="drop pairs with longer sentences")


def _add_use_commands(command: Any) -> None:
    p = command("generate", "use", "paraphrase sentences")
    p.add_argument("texts", nargs="*", metavar="TEXT")
    p.add_argument("-n", type=int, default=1, metavar="K", help="up to K paraphrases, best first")
    _protecting(p)
    p.add_argument("--explain", action="store_true", help="list the rejected candidates, and why")
    _model(p)
    _streaming(p)
    _decoding(p, "guarded")
    _columns(p, "first id")

    p = command("detect", "use", "say whether two sentences are paraphrases")
    p.add_argument("texts", nargs="*", metavar="SENTENCE", help="the two sentences")
    _model(p)
    _precision(p)
    _streaming(p)
    _threshold(p)
    _columns(p)

    p = command("mine", "find", "find the clusters of paraphrases in a list of sentences")
    p.add_argument("--input", required=True, metavar="F", help="- is standard input")
    p.add_argument("--neighbours", type=_whole, default=4, help="candidates judged a sentence")
    p.add_argument("--out", type=Path, metavar="F", help="every record, with its cluster's number")
    _embedder(p, "the candidates")
    _model(p)
    _precision(p)
    _threshold(p, 0.5)
    _columns(p, "first id")

    p = command("match", "find", "for each input, the best entries of another file, or none")
    p.add_argument("texts", nargs="*", metavar="TEXT")
    p.add_argument("--against", required=True, metavar="F", help="the entries, such as an FAQ")
    p.add_argument("--against-column", default="", metavar="C", help="the column of their text")
    p.add_argument("-k", type=int, default=3, help="up to K entries, best first; default: 3")
    p.add_argument("--threshold", type=float, default=0.5, metavar="T", help="the least score")
    _embedder(p, "the candidates")
    for add in (_model, _precision, _streaming):
        add(p)
    _columns(p, "first id")


def _add_edit_commands(command: Any) -> None:
    p = command("augment", "edit", "add paraphrases to Rasa's NLU data or a table of examples")
    p.add_argument("file", metavar="FILE")
    p.add_argument("--out", required=True, type=Path, metavar="F", help="in the same format")
    p.add_argument("-n", type=int, default=3, metavar="K", help="up to K an example; default: 3")
    p.add_argument("--balance", action="store_true", help="fill the small classes first")
    _embedder(p, "the nearest label")
    for add in (_protecting, _model, _guarding):
        add(p)
    _columns(p, "first label id")

    p = command("rewrite", "edit", "reword the prose of a plain text or Markdown file")
    p.add_argument("file", metavar="FILE", help="- is standard input")
    p.add_argument("--out", type=Path, metavar="F", help="default: standard output")
    p.add_argument("--diff", action="store_true", help="show the changed words")
    p.add_argument("--encoding", default="", help="if it is not recognised")
    for add in (_protecting, _model, _guarding):
        add(p)


def _add_model_commands(command: Any) -> None:
    _training(command("train", "models", "train a generator or a detector"))

    p = command("evaluate", "models", "a model's metrics beside the trivial baselines")
    p.add_argument("--data", metavar="F", help="default: the run's test data or held-out fold")
    p.add_argument("--all-steps", action="store_true", help="score every kept checkpoint")
    _model(p, True)
    _decoding(p, "beam")
    _threshold(p)
    _resources(p)
    _columns(p)

    p = command("compare", "models", "two models on one test set, with intervals and p-values")
    p.add_argument("first", metavar="M1")
    p.add_argument("second", metavar="M2")
    p.add_argument("--data", metavar="F", help="default: the first model's test data")
    _decoding(p, "beam")
    _threshold(p)
    _resources(p)
    _columns(p)

    p = command("export", "models", "write a model's weights to a portable folder")
    p.add_argument("--out", required=True, type=Path, metavar="DIR")
    p.add_argument("--dtype", choices=("float32", "float16"), default="float32")
    p.add_argument("--format", choices=("native", "huggingface"), default="native")
    _prompt(p)
    _model(p, True)

    p = command("study", "models", "variants x seeds or folds, ending in a table")
    p.add_argument("--shard", default="0/1", metavar="I/N", help="run share I, from 0, of N")
    _training(p)
    _resources(p)

    p = command("report", "models", "one self-contained HTML page for runs or studies")
    p.add_argument("folders", nargs="+", type=Path, metavar="DIR")
    p.add_argument("--out", required=True, type=Path, metavar="F.html")


def _add_data_commands(command: Any) -> None:
    p = command("score", "data", "the metrics of any system's output, a sentence a line")
    p.add_argument("--hypotheses", required=True, metavar="F")
    p.add_argument("--references", required=True, metavar="F")
    p.add_argument("--sources", metavar="F")
    p.add_argument("--tokenizer", choices=("auto", "words", "whitespace"), default="auto")
    p.add_argument("--encoding", default="")
    _resources(p)

    p = command("prepare", "data", "split raw files into train.tsv, valid.tsv and test.tsv")
    p.add_argument("files", nargs="+", metavar="FILE")
    p.add_argument("--out", required=True, type=Path, metavar="DIR")
    p.add_argument("--split", choices=("clusters", "pairs"), default="clusters")
    p.add_argument("--sizes", help="TRAIN,VALID,TEST (0 trains on the rest); or quora, twitter")
    p.add_argument("--paraphrases-only", action="store_true", help="keep the pairs labelled P")
    p.add_argument("--tfds", action="store_true", help="also write a TFDS dataset")
    p.add_argument("--seed", type=_whole, default=0)
    _filters(p)
    _columns(p)

    p = command("audit", "data", "measure the leakage between two pair files")
    p.add_argument("train", metavar="TRAIN")
    p.add_argument("test", metavar="TEST")
    _columns(p)


def _take_overrides(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    rest, overrides, words = [], {}, iter(argv)
    for word in words:
        if not word.startswith("--config."):
            rest.append(word)
            continue
        name, equals, value = word.removeprefix("--config.").partition("=")
        if not equals and (value := next(words, "--")).startswith("--"):
            raise UserError(f"{word} needs a value, as in {word}=VALUE")
        overrides[name] = value
    return rest, overrides


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="paraphrase-rl", description=paraphrase_rl.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=paraphrase_rl.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--json", action="store_true", help="print JSON")
        sub.set_defaults(module=module)
        return sub

    for add in (_add_use_commands, _add_edit_commands, _add_model_commands, _add_data_commands):
        add(command)
    rest, overrides = (
        _take_overrides(argv) if argv and argv[0] in ("train", "study") else (argv, {})
    )
    args, extra = parser.parse_known_args(rest)
    if extra and hasattr(args, "texts") and not any(word.startswith("-") for word in extra):
        args.texts += extra  # Sentences on both sides of a flag.
    elif extra:
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    args.overrides = overrides
    return args
