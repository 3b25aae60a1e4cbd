"""The commands that make and measure models: `train`, `evaluate`, `export`, `study`, `report`."""

import argparse
import re

from tabulate import tabulate

from paraphrase_rl import files, runs
from paraphrase_rl.cli import process
from paraphrase_rl.cli.common import read_options, resources, show, to_json
from paraphrase_rl.configs import loading
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.predictor import Options
from paraphrase_rl.storage import store
from paraphrase_rl.studies import runner, tables
from paraphrase_rl.training import devices, writers


def train(args: argparse.Namespace) -> None:
    config = loading.load(args.config, args.overrides)
    if config.distributed.coordinator:
        process.die_when_stopped()
    runs.train(config, args.workdir)
    if devices.is_primary():
        step = store.Stored.open(args.workdir).params()[1]
        entries = [
            e for e in writers.read_log(args.workdir) if (e["step"], e["split"]) == (step, "valid")
        ]
        scores = {f"valid_{k}": v for e in entries for k, v in e.items() if isinstance(v, float)}
        show({"workdir": str(args.workdir), "step": step, **scores}, args.json)


def evaluate(args: argparse.Namespace) -> None:
    stored = runs.open_model(args.model, prompt=args.prompt)
    decoding = Options(args.decode, diversity=args.diversity, seed=args.seed)
    options = runs.EvaluateOptions(decoding, resources(args), args.detector, args.threshold)
    if args.threshold is not None and stored.config.task == "generation":
        raise UserError(f"--threshold is for detectors, and {args.model} is a generator")
    pairs = runs.test_pairs(stored, args.data, read_options(args))
    if not args.all_steps:
        show(runs.evaluate(stored, pairs, options, args.step).scores, args.json)
        return
    steps = stored.checkpoints().all_steps()
    if args.step is not None or not steps:
        raise UserError("--all-steps needs a work directory with checkpoints, and no --step")
    results = [runs.evaluate(stored, pairs, options, step).scores for step in steps]
    if args.json:
        print(to_json({"steps": results}))
        return
    systems = {f"step {own['step']}": own for own in results} | tables.baselines(results[0])
    print(tabulate(tables.scores_grid(stored.config.task, systems), "firstrow", floatfmt=".2f"))
    print(f"\n{results[0]['sources_seen']:.1f}% of sources seen in training")


def export(args: argparse.Namespace) -> None:
    if args.prompt and args.format != "huggingface":
        raise UserError("--prompt needs --format huggingface")
    write = runs.export_huggingface if args.format == "huggingface" else runs.export
    step = write(runs.open_model(args.model, prompt=args.prompt), args.out, args.step, args.dtype)
    show({"export": str(args.out), "step": step}, args.json)


def study(args: argparse.Namespace) -> None:
    shard = re.fullmatch(r"(\d+)/(\d+)", args.shard)
    if not shard or int(shard[1]) >= int(shard[2]):
        raise UserError(f"--shard must be I/N with I from 0 to N - 1, not '{args.shard}'")
    plan = runner.plan(args.config, args.overrides, args.workdir)
    summary = runner.run(plan, resources(args), int(shard[1]), int(shard[2]))
    if args.json:
        print(to_json(summary))
    elif summary["missing"]:
        print(f"This share is done. The table awaits: {', '.join(summary['missing'])}")
    else:
        print(tables.markdown(summary), end="")


def report(args: argparse.Namespace) -> None:
    from paraphrase_rl.studies import report as page  # It needs the `report` extra.

    if args.out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--out must end in .html, not '{args.out.name}'")
    files.write_text(args.out, page.render(args.folders))
    show({"report": str(args.out)}, args.json)
