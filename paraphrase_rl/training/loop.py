"""The one training loop. A task describes each of its phases; this runs, logs and saves them."""

import contextlib
import dataclasses
import functools
import logging
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from clu import metrics, parameter_overview
from tqdm import tqdm

from paraphrase_rl import files
from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import PhaseSettings, Settings
from paraphrase_rl.storage import checkpoints, store
from paraphrase_rl.storage.checkpoints import Progress
from paraphrase_rl.training import devices, writers
from paraphrase_rl.training.state import Params, Scalars, TrainState, make_optimizer

_log = logging.getLogger(__name__)
MOST_SKIPPED_IN_A_ROW = 20

Validation = tuple[Mapping[str, float], Sequence[Mapping[str, str]]]  # Scores and sample outputs.


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run, after it had saved. The argument is the signal's number."""


class Rollout(NamedTuple):
    """What comes before a step that learns from the model's own output."""

    draw: Callable[[Params, Any, jax.Array, Any], Any]  # Jitted: (params, batch, key, frozen).
    score: Callable[[Any, Any], Any]  # On every host: (batch, what was drawn) to the step's batch.


@dataclasses.dataclass(frozen=True)
class Phase:
    name: str
    settings: PhaseSettings
    first_step: int
    steps_per_epoch: int
    init: Callable[[], TrainState]
    step: Callable[[TrainState, Any, jax.Array, Any], tuple[TrainState, Scalars]]
    batch: Callable[[int], Any]  # Depends on the seed and the step within the phase alone.
    validate: Callable[[Params], Validation]
    frozen: Any = None  # The step's last argument: weights that are no part of the saved state.
    rollout: Rollout | None = None

    @property
    def last_step(self) -> int:
        return self.first_step + length(self.settings, self.steps_per_epoch)


def length(settings: PhaseSettings, steps_per_epoch: int) -> int:
    """A phase's steps: `steps` if set, else `epochs`."""
    return settings.steps or settings.epochs * steps_per_epoch


def optimizer(config: Settings, settings: PhaseSettings, steps_per_epoch: int) -> Any:
    """The optimiser of the phase that has these `settings`."""
    return make_optimizer(config.optimizer, settings, length(settings, steps_per_epoch))


@contextlib.contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Collects SIGINT and SIGTERM, so that the loop can save first. A second one acts at once."""
    caught: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield caught
        return

    def catch(number: int, _: Any) -> None:
        caught.append(number)
        signal.signal(number, previous[number])

    previous: dict[int, Any] = {n: signal.signal(n, catch) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _keyed(function: Callable[..., Any], first: Any, batch: Any, when: Any, frozen: Any) -> Any:
    """Calls a step or a rollout with the key of `when`: the seed and the step's number."""
    return function(first, batch, jax.random.fold_in(jax.random.key(when[0]), when[1]), frozen)


def _summarised_step(phase: Phase, *arguments: Any) -> Any:
    """A step, with its scalars as clu averages in which a skipped step has no part."""
    state, scalars = _keyed(phase.step, *arguments)
    counted = state.skipped_in_a_row == 0
    averages = {
        name: metrics.Average.from_model_output(value[None], mask=counted[None])
        for name, value in scalars.items()
    }
    return state, averages


@jax.jit
def _merge(a: dict[str, metrics.Average], b: dict[str, metrics.Average]) -> Any:
    return {name: a[name].merge(b[name]) for name in a}


class Loop:
    """Runs one phase from its newest sound checkpoint, if it has one, to its end."""

    def __init__(self, workdir: Path, config: Settings, phase: Phase) -> None:
        self.workdir, self.config, self.phase = workdir, config, phase
        self.parallel = devices.DataParallel(phase.settings.batch_size, phase.name)
        self.archive = checkpoints.Archive(workdir / store.CHECKPOINTS)
        self.progress = Progress(phase.first_step)
        self.writer: writers.Writer | None = None

    def _finished(self) -> bool:
        patience = self.phase.settings.patience
        return self.progress.step >= self.phase.last_step or 0 < patience <= self.progress.stale

    def _start(self) -> TrainState | None:
        """The state to go on from, or None if the phase is over."""
        steps, arrays = self.archive.steps(self.phase.name), None
        try:
            if steps:
                arrays, self.progress = self.archive.newest(steps)
        except UserError as error:
            _log.warning("%s; starting this phase again", error)
        devices.on_any_host(False)  # Every process has read before the first one tidies up.
        for step in steps if devices.is_primary() else ():
            if step > self.progress.step:
                damaged = self.archive.path(step)
                damaged.rename(damaged.with_name(f"{step}.damaged-{time.time_ns()}"))
        if arrays is None:
            return self.phase.init()
        if self._finished():
            return None
        _log.info("resuming %s from step %d", self.phase.name, self.progress.step)
        return checkpoints.restore_into(self.phase.init(), arrays)

    def _save(self, state: TrainState) -> None:
        """Saves this step, and keeps only the newest checkpoints, the best and those to average."""
        name = self.phase.name
        if not devices.is_primary():
            return
        self.archive.save(name, devices.local(state), self.progress)
        settings = self.config.checkpoint
        keep = {*self.archive.steps(name)[-settings.keep :], *self.archive.averaged(settings, name)}
        keep.add(self.progress.best_step or 0)
        for step in set(self.archive.steps(name)) - keep:
            # Renamed first, so that a kill cannot leave half a checkpoint under a step's name.
            path = self.archive.path(step)
            path.rename(path.with_name(f"{step}.deleted"))
        for pattern in ("*.deleted", "*.orbax-checkpoint-tmp*"):
            for path in (self.archive.root / name).glob(pattern):
                shutil.rmtree(path)

    def _validate(self, state: TrainState) -> bool:
        """Scores the validation data, and says whether this step is the best so far."""
        scores, samples = self.phase.validate(devices.local(state.params))
        progress, metric = self.progress, self.phase.settings.select_by
        if self.writer:
            self.writer.write(progress.step, "valid", scores, samples)
            summary = ", ".join(f"{name} {value:.2f}" for name, value in scores.items())
            _log.info("step %d, validation: %s", progress.step, summary)
        score = -scores[metric] if metric == "loss" else scores[metric]
        score = score if np.isfinite(score) else -sys.float_info.max
        improved = devices.on_any_host(progress.best_score is None or score > progress.best_score)
        progress.stale = 0 if improved else progress.stale + 1
        if improved:
            progress.best_step, progress.best_score = progress.step, score
        return improved

    def _check_finite(self, state: TrainState) -> None:
        skipped = int(devices.local(state.skipped_in_a_row))
        if skipped >= min(MOST_SKIPPED_IN_A_ROW, self.phase.last_step - self.phase.first_step):
            raise UserError(
                f"the loss was not finite for {skipped} steps in a row, up to step "
                f"{self.progress.step}. Checkpoints are intact; try a lower "
                f"config.{self.phase.name}.learning_rate, and check any rewards of your own"
            )

    def _stepper(self) -> Callable[[TrainState, int], Any]:
        """A function that takes the step of a given number."""
        phase, parallel, quick = self.phase, self.parallel, self.config.quick_compile
        learn = parallel.jit(functools.partial(_summarised_step, phase), quick)
        rollout, frozen = phase.rollout, parallel.replicate(phase.frozen)
        draw: Any = rollout and parallel.jit(functools.partial(_keyed, rollout.draw), quick, False)

        def step(state: TrainState, number: int) -> Any:
            batch = phase.batch(number - phase.first_step)
            when = np.uint32(self.config.seed), np.uint32(number)
            if rollout:
                drawn = draw(state.params, parallel.shard(batch), when, frozen)
                batch = rollout.score(batch, jax.device_get(devices.local(drawn)))
            return learn(state, parallel.shard(batch), when, frozen)

        return step

    def _train(self, state: TrainState, bar: tqdm, caught: list[int]) -> None:
        phase, config, progress = self.phase, self.config, self.progress
        step = self._stepper()
        window, since, previous = None, (time.perf_counter(), progress.step), None
        while not self._finished():
            state, averages = step(state, progress.step)
            window = averages if window is None else _merge(window, averages)
            jax.block_until_ready(previous)  # Stay at most one step ahead of the devices.
            previous = averages
            progress.step += 1
            bar.update()

            done = progress.step - phase.first_step
            at_end = progress.step == phase.last_step
            validate = at_end or done % (config.log.eval_every or phase.steps_per_epoch) == 0
            log = validate or done % config.log.every == 0
            # Hosts must agree to stop, and ask one another only when they log.
            stop = (log or jax.process_count() == 1) and devices.on_any_host(bool(caught))
            save = stop or done % config.checkpoint.every == 0
            if log:
                scalars = {k: float(v.compute()) for k, v in devices.local(window).items()}
                scalars["skipped"] = int(devices.local(state.skipped))
                speed = (progress.step - since[1]) / (time.perf_counter() - since[0])
                if self.writer:
                    self.writer.write(progress.step, "train", scalars | {"steps_per_second": speed})
                bar.set_postfix(loss=f"{scalars['loss']:.3f}", refresh=False)
            if log or save:
                self._check_finite(state)
            if (validate and self._validate(state)) or save or self._finished():
                self._save(state)
            if stop:
                _log.warning("stopped and saved at step %d; run again to resume", progress.step)
                raise Interrupted(caught[0] if caught else signal.SIGTERM)
            if log:
                window, since = None, (time.perf_counter(), progress.step)

    def run(self) -> None:
        state, phase = self._start(), self.phase
        if state is not None:
            with contextlib.ExitStack() as stack:
                if devices.is_primary():
                    (self.workdir / store.WEIGHTS).unlink(missing_ok=True)  # No longer the last.
                    overview = parameter_overview.get_parameter_overview(
                        state.params, include_stats=False
                    )
                    files.write_text(self.workdir / "parameters.txt", overview + "\n")
                    self.writer = writers.Writer(self.workdir, phase.name, self.progress.step)
                    stack.callback(self.writer.close)
                bar = tqdm(
                    desc=phase.name,
                    initial=self.progress.step - phase.first_step,
                    total=phase.last_step - phase.first_step,
                    unit="step",
                    smoothing=0,
                    miniters=1,
                    mininterval=0.5 if sys.stderr.isatty() else 30,
                    disable=not devices.is_primary(),
                )
                state = self.parallel.replicate(state)
                self._train(state, stack.enter_context(bar), stack.enter_context(_caught_signals()))
        devices.on_any_host(False)  # The others wait until the first process has saved.
