"""A config to the task that runs it. The two tasks meet only here, through a scoring function."""

import dataclasses
import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ml_collections import ConfigDict

from paraphrase_rl import assets, files
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.detection import evaluation as detection_evaluation
from paraphrase_rl.detection import predictor as detection
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import evaluation as generation_evaluation
from paraphrase_rl.generation import families
from paraphrase_rl.generation import predictor as generation
from paraphrase_rl.generation.scoring import Resources
from paraphrase_rl.generation.selection import Judge
from paraphrase_rl.judges.entailment import Entailment
from paraphrase_rl.metrics.evaluation import Evaluation
from paraphrase_rl.objectives.rewards import Reward, terms
from paraphrase_rl.pretrained import hub
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.training import data, devices

_READERS = {"generation": reader.read_paraphrases, "detection": reader.read_labelled}


@dataclasses.dataclass(frozen=True)
class EvaluateOptions:
    decoding: generation.Options = dataclasses.field(
        default_factory=lambda: generation.Options("beam")
    )
    resources: Resources = dataclasses.field(default_factory=Resources)
    detector: str | None = None  # For guarded decoding; None is the generator's own choice.
    threshold: float | None = None
    precision: str | None = None


def _is_huggingface(model: str | Path) -> bool:
    path = Path(model)
    if path.exists():
        return (path / hub.CONFIG).is_file() and not (path / store.META).is_file()
    # A bundled model's name, or a slip in typing one, is no reason to ask the hub.
    bundled = difflib.get_close_matches(str(model), assets.models(), cutoff=0.8)
    return isinstance(model, str) and hub.is_name(model) and not bundled


def open_model(
    model: str | Path, task: str | None = None, prompt: str | None = None
) -> store.Stored:
    """A stored model, or a Hugging Face generator. `prompt` replaces a transformer's own."""
    if task != "detection" and _is_huggingface(model):
        from paraphrase_rl.generation.families import transformer

        stored: store.Stored = transformer.untuned(str(model))
    else:
        stored = store.Stored.open(model, task)
    if prompt is None:
        return stored
    config = loading.from_stored(stored.config.to_dict())
    if "prompt" not in config.model:
        raise UserError(f"a prompt is for BART and T5 models, and {stored.name} is neither")
    if prompt.count("{}") != 1:
        raise UserError('the prompt needs one {} where the sentence goes, as in "paraphrase: {}"')
    config.model.prompt = prompt
    return dataclasses.replace(stored, config=Settings.of(config))


def load_judge(detector: str | Path, precision: str | None = None) -> Judge | None:
    """A stored detector, or a Hugging Face entailment model."""
    if str(detector) in ("", "none"):
        return None
    if _is_huggingface(detector):
        return Entailment(str(detector), precision or "float32")
    stored = store.Stored.open(detector, "detection")
    return detection.Predictor(stored, None, precision).paraphrase_probability


def _wired_rewards(config: Settings) -> dict[str, Reward]:
    if not any(term == "detector" for name in config.rl.rewards for _, term in terms(name)):
        return {}
    judge = load_judge(config.rl.detector)
    if judge is None:
        raise UserError("the reward 'detector' needs a model in config.rl.detector")
    return {"detector": Reward(lambda rollouts: judge([texts[:2] for texts in rollouts.texts()]))}


def read_for(task: str, path: str, options: ReadOptions) -> list[Pair]:
    return _READERS[task](path, options)


def load_data(config: Settings, given: Mapping[str, list[Pair]] | None = None) -> data.Data:
    pairs = data.load(config.data, _READERS[config.task], given)
    if config.task == "generation":
        return data.augmented(pairs, config.data)
    return data.mixed(pairs, config.data, "valid" in (given or ()))


def train(
    config: ConfigDict,
    path: Path,
    wait: bool = False,
    pairs: data.Data | None = None,
    rewards: Mapping[str, Reward] | None = None,
) -> None:
    """Trains in `path`, or resumes there. `wait` queues behind another writer, `pairs` spares
    reading the config's data again, and `rewards` are the caller's own, by name."""
    # The trainers import Orbax and clu, which prediction should not wait for.
    from paraphrase_rl.detection import trainer as detector
    from paraphrase_rl.generation import trainer as generator

    settings = Settings.of(config)
    devices.configure(settings)
    pairs = pairs or load_data(settings)
    with workdir.locked(path, wait):
        if settings.task == "detection":
            detector.train(settings, pairs, path)
        else:
            generator.train(settings, pairs, path, {**_wired_rewards(settings), **(rewards or {})})


def test_pairs(
    stored: store.Stored, path: str | None = None, options: ReadOptions | None = None
) -> list[Pair]:
    """The pairs of `path`, or else the run's own test data or held-out fold."""
    task, settings = stored.config.task, stored.config.data
    if path:
        return read_for(task, path, options or ReadOptions())
    if settings.folds and data.locate(settings, "train"):
        return load_data(stored.config).test
    if own := data.locate(settings, "test"):
        return read_for(task, own, data.read_options(settings))
    raise UserError(f"{stored.path} names no test data; give --data FILE")


def evaluate(
    stored: store.Stored, pairs: Sequence[Pair], options: EvaluateOptions, step: store.Step = None
) -> Evaluation:
    if stored.config.task == "detection":
        return detection_evaluation.evaluate(
            detection.Predictor(stored, step, options.precision), pairs, options.threshold
        )
    judge, predictor = None, generation.Predictor(stored, step, options.precision)
    if options.decoding.decode == "guarded":
        detector = options.detector or stored.config.decode.detector
        judge = load_judge(detector, predictor.guarded_precision)
    return generation_evaluation.evaluate(
        predictor, pairs, options.decoding, options.resources, judge
    )


def export(stored: store.Stored, out: Path, step: store.Step = None, dtype: str = "float32") -> int:
    """Writes an export, and returns its step."""
    if stored.config.task == "generation":
        params, number = stored.params(step)
    else:
        predictor = detection.Predictor(stored, step)
        params, number = {**predictor.params, "calibration": predictor.calibration}, predictor.step
    stored.export(out, params, number, dtype)
    return number


def export_huggingface(
    stored: store.Stored, out: Path, step: store.Step = None, dtype: str = "float32"
) -> int:
    if stored.config.task != "generation":
        raise UserError("only a BART or T5 generator can be exported for Hugging Face")
    files.require_empty(out)
    params, number = stored.params(step)
    families.get(stored.config.family).restore(stored).export_huggingface(params, out, dtype)
    return number
