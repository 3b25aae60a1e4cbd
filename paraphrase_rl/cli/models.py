"""The commands that make and measure models, from `train` to `report`."""

import argparse
import re
from typing import Any

from tabulate import tabulate

from paraphrase_rl import api, files, runs
from paraphrase_rl.cli import process
from paraphrase_rl.cli.common import read_options, resources, show, to_json
from paraphrase_rl.configs import loading
from paraphrase_rl.errors import UserError
from paraphrase_rl.storage import store
from paraphrase_rl.studies import runner, tables
from paraphrase_rl.training import devices


def train(args: argparse.Namespace) -> None:
    config = loading.load(args.config, args.overrides)
    if config.distributed.coordinator:
        process.die_when_stopped()
    run = api.train(config, args.workdir)
    if devices.is_primary():
        step = store.Stored.open(args.workdir).params()[1]
        entries = [e for e in run.history if (e["step"], e["split"]) == (step, "valid")]
        scores = {f"valid_{k}": v for e in entries for k, v in e.items() if isinstance(v, float)}
        show({"workdir": str(args.workdir), "step": step, **scores}, args.json)


def _how(args: argparse.Namespace) -> dict[str, Any]:
    names = "decode diversity seed detector threshold precision vectors bertscore".split()
    return {name: getattr(args, name) for name in names}


def evaluate(args: argparse.Namespace) -> None:
    stored = runs.open_model(args.model, prompt=args.prompt)
    pairs = runs.test_pairs(stored, args.data, read_options(args))
    how: dict[str, Any] = _how(args) | {"meteor": not args.no_meteor, "prompt": args.prompt}
    if not args.all_steps:
        show(api.evaluate(args.model, pairs, step=args.step, **how), args.json)
        return
    steps = stored.checkpoints().all_steps()
    if args.step is not None or not steps:
        raise UserError("--all-steps needs a work directory with checkpoints, and no --step")
    results = [api.evaluate(args.model, pairs, step=step, **how) for step in steps]
    if args.json:
        print(to_json({"steps": results}))
        return
    systems = {f"step {own['step']}": own for own in results} | tables.baselines(results[0])
    print(tabulate(tables.scores_grid(stored.config.task, systems), "firstrow", floatfmt=".2f"))
    print(f"\n{results[0]['sources_seen']:.1f}% of sources seen in training")


def compare(args: argparse.Namespace) -> None:
    if args.prompt:
        raise UserError("compare takes each model with its own prompt")
    pairs = runs.test_pairs(runs.open_model(args.first), args.data, read_options(args))
    result = api.compare(args.first, args.second, pairs, **_how(args))
    if args.json:
        print(to_json(result))
        return
    baselines, rows = result["baselines"], []
    for name, own in result["metrics"].items():
        interval = own["interval"] and "{:+.2f} to {:+.2f}".format(*own["interval"])
        chance = own["p_value"] and f"{own['p_value']:.3f}"
        scores = [own["first"], own["second"], *(b.get(name) for b in baselines.values())]
        cells = [None if value is None else f"{value:.2f}" for value in scores]
        rows.append([name, *cells, f"{own['difference']:+.2f}", interval, chance])
    header = ["", "first", "second", *baselines, "second - first", "95% interval", "p"]
    print(tabulate(rows, header, missingval="-", disable_numparse=True))
    print(f"\nfirst: {result['first']}\nsecond: {result['second']}\npairs: {result['pairs']}")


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
