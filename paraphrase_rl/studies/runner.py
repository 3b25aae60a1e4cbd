"""Plans a study's runs, does those that are not done, and sums them up."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from paraphrase_rl import files, runs
from paraphrase_rl.configs import checks, loading
from paraphrase_rl.data_prep import splits
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.scoring import Resources
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.studies import summary, tables
from paraphrase_rl.training import data

_log = logging.getLogger(__name__)
SUMMARY, RESULTS = "study.json", "results.json"


@dataclasses.dataclass(frozen=True)
class Job:
    row: str
    config: ConfigDict
    path: Path
    pretraining: "Job | None" = None


@dataclasses.dataclass(frozen=True)
class Plan:
    name: str
    config: ConfigDict
    path: Path
    jobs: list[Job]


def _chosen(config: ConfigDict, *leave_out: str) -> dict[str, Any]:
    """The fields that differ from their defaults, so that a release's new fields change nothing.
    The place of the data is left out, since its hash stands for it."""
    usual = loading.flatten(checks.defaults_for(config))
    leave_out += ("study.", "data.dir", "data.train", "data.valid", "data.test", "rl.init_from")
    return {
        name: [Path(path).name for path in value]
        if name in ("data.more", "data.sentences")
        else value
        for name, value in loading.flatten(config).items()
        if value != usual[name] and not name.startswith(leave_out)
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _pretraining(config: ConfigDict, seed: int, root: Path) -> Job:
    """The cross-entropy run that a generator starts from, named by all that affects it."""
    shared = loading.from_stored(
        {**config.to_dict(), "rl": {"rewards": ()}, "study": {}, "seed": seed}
    )
    shared.data.sentences = ()
    return Job("", shared, root / "pretraining" / _digest(_chosen(shared, "log.", "decode."))[:8])


def plan(spec: str, overrides: Mapping[str, Any], path: Path) -> Plan:
    """A row for each of `study.variants` (`a+b` joins two), a run for each seed and fold."""
    base = loading.load(spec, overrides)
    study, (name, variants) = base.study, loading.split_spec(spec)
    rows = {row: f"{name}:{variants},{row.replace('+', ',')}" for row in study.variants}
    rows = rows or {variants.replace(",", "+") or Path(name).stem: spec}
    if study.baseline and study.baseline not in rows:
        raise UserError(f"config.study.baseline must be one of the rows: {', '.join(rows)}")
    jobs = []
    for row, row_spec in rows.items():
        for seed in study.seeds or (base.seed,):
            for fold in range(study.folds or 1):
                folds = {"data.folds": study.folds, "data.fold": fold} if study.folds else {}
                config = loading.load(row_spec, {**overrides, **folds, "seed": seed})
                shared = None
                if config.task == "generation" and not config.rl.init_from:
                    shared = _pretraining(config, base.seed if study.reseed == "rl" else seed, path)
                    config.rl.init_from = str(shared.path)
                folder = f"seed{seed}" + (f"-fold{fold}" if study.folds else "")
                jobs.append(Job(row, config, path / row / folder, shared))
    return Plan(Path(name).stem, base, path, jobs)


def _test_sets(config: ConfigDict, pairs: data.Data) -> dict[str, list[Any]]:
    own = Settings.of(config).data
    sets = {"folds" if config.data.folds else "test": pairs.test} if pairs.test else {}
    extra = [data.locate(own, "test")] if config.data.folds else []
    for path in filter(None, (*extra, *config.study.tests)):
        if (name := Path(path).stem) in sets:
            raise UserError(f"two of the study's test sets are named '{name}'")
        sets[name] = runs.read_for(config.task, path, data.read_options(own))
    if not sets:
        raise UserError("a study needs config.data.test, config.study.tests or config.study.folds")
    return sets


def _fingerprint(job: Job, resources: Resources) -> str:
    """What a result depends on, apart from the data."""
    return _digest([_chosen(job.config), dataclasses.asdict(resources)])


def _results(job: Job, resources: Resources) -> dict[str, Any] | None:
    """A job's results, unless it has none or they come from other settings."""
    found = files.read_json(job.path / RESULTS) if (job.path / RESULTS).is_file() else {}
    return found if found.get("fingerprint") == _fingerprint(job, resources) else None


def _run(job: Job, resources: Resources) -> None:
    settings = Settings.of(job.config)
    pairs = runs.load_data(settings)
    sets = _test_sets(job.config, pairs)
    hashes = {name: splits.content_hash(test) for name, test in sets.items()}
    if (job.path / RESULTS).is_file():  # Refuses changed settings before any pre-training.
        workdir.open_existing(job.path, settings, pairs)
    if (done := _results(job, resources)) and done["hashes"] == hashes:
        return
    _log.info("running %s", job.path)
    if job.pretraining:
        only_pairs = dataclasses.replace(pairs, sentences=[])
        runs.train(job.pretraining.config, job.pretraining.path, wait=True, pairs=only_pairs)
    runs.train(job.config, job.path, pairs=pairs)
    stored, results = store.Stored.open(job.path), {}
    for name, test in sets.items():
        evaluation = runs.evaluate(stored, test, runs.EvaluateOptions(resources=resources))
        with files.atomic(job.path / f"statistics-{name}.npz") as scratch:
            np.savez_compressed(scratch, allow_pickle=False, **evaluation.statistics)
        results[name] = evaluation.scores
    record = {"fingerprint": _fingerprint(job, resources), "hashes": hashes, "tests": results}
    files.write_json(job.path / RESULTS, record)


def _finished(job: Job) -> dict[str, summary.Run]:
    def statistics(name: str) -> dict[str, np.ndarray]:
        with np.load(job.path / f"statistics-{name}.npz", allow_pickle=False) as arrays:
            return dict(arrays)

    tests = files.read_json(job.path / RESULTS)["tests"]
    return {
        name: summary.Run(job.row, job.config.seed, scores, statistics(name))
        for name, scores in tests.items()
    }


def run(plan: Plan, resources: Resources, shard: int = 0, shards: int = 1) -> dict[str, Any]:
    """Does every `shards`-th run. Whoever finds them all done writes the tables."""
    for job in plan.jobs[shard::shards]:
        _run(job, resources)
    missing = [job.path for job in plan.jobs if not _results(job, resources)]
    result: dict[str, Any] = {"missing": [str(path.relative_to(plan.path)) for path in missing]}
    if not missing:
        done = [_finished(job) for job in plan.jobs]
        baseline = plan.config.study.baseline or plan.jobs[0].row
        result |= {"config": plan.name, "task": plan.config.task, "baseline": baseline}
        result["tests"] = {
            name: summary.summarise([own[name] for own in done], baseline, name == "folds")
            for name in done[0]
        }
        files.write_json(plan.path / SUMMARY, result)
        tables.write(result, plan.path)
    return result
