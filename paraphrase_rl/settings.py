"""A checked config as frozen dataclasses, which is what the code below `runs` takes.

The values and their defaults come from `configs`, and docs/configs.md explains each field. A field
has a default here only if some task or family lacks it.
"""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any, TypeVar

from paraphrase_rl.errors import UserError

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class DataSettings:
    dir: str
    train: str
    valid: str
    test: str
    first_column: str
    second_column: str
    label_column: str
    encoding: str
    limit: int
    folds: int
    fold: int
    more: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    reverse: bool = False
    implied: int = 0
    sentences: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class TextSettings:
    max_length: int
    buckets: tuple[int, ...]
    tokenizer: str = "words"
    subwords: bool = False
    vocab_size: int = 0
    min_count: int = 1


@dataclasses.dataclass(frozen=True)
class OptimizerSettings:
    name: str
    beta1: float
    beta2: float
    weight_decay: float
    clip_norm: float


@dataclasses.dataclass(frozen=True)
class PhaseSettings:
    batch_size: int
    epochs: int
    steps: int
    learning_rate: float
    schedule: str
    select_by: str
    patience: int


@dataclasses.dataclass(frozen=True)
class TrainSettings(PhaseSettings):
    label_smoothing: float
    embeddings: str = ""
    sampled_words: int = 0
    init_from: str = ""


@dataclasses.dataclass(frozen=True)
class RlSettings(PhaseSettings):
    init_from: str
    rewards: tuple[str, ...]
    cross_entropy: bool
    gumbel: bool
    temperature: float
    samples: int
    shared_samples: bool
    baseline: str
    extra_length: int
    scoring: str
    rouge: str
    vectors: str
    detector: str
    judge: str
    embedder: str
    novelty: float
    weighting: str
    weights: tuple[float, ...]
    gradnorm_asymmetry: float
    gradnorm_learning_rate: float


@dataclasses.dataclass(frozen=True)
class DecodeSettings:
    beam_size: int
    length_power: float
    block_ngram: int
    detector: str
    language: str


@dataclasses.dataclass(frozen=True)
class LogSettings:
    every: int
    eval_every: int
    eval_limit: int


@dataclasses.dataclass(frozen=True)
class CheckpointSettings:
    every: int
    keep: int
    use: str
    average: int


@dataclasses.dataclass(frozen=True)
class DistributedSettings:
    coordinator: str
    processes: int
    process_id: int


@dataclasses.dataclass(frozen=True)
class Settings:
    task: str
    family: str  # config.model.name
    seed: int
    dtype: str
    precision: str
    deterministic: bool
    quick_compile: bool
    calibration: str
    data: DataSettings
    text: TextSettings
    optimizer: OptimizerSettings
    train: TrainSettings
    log: LogSettings
    checkpoint: CheckpointSettings
    distributed: DistributedSettings
    _whole: Mapping[str, Any]

    @classmethod
    def of(cls, config: Any) -> "Settings":
        """From anything with `to_dict`, such as a `ConfigDict`."""
        whole = config.to_dict()
        values = {"calibration": "none", **whole, "family": whole["model"]["name"], "_whole": whole}
        kinds: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(cls)}
        sections = {name: kind for name, kind in kinds.items() if dataclasses.is_dataclass(kind)}
        values |= {name: kind(**whole[name]) for name, kind in sections.items()}  # type: ignore[operator]
        return cls(**{name: values[name] for name in kinds})

    def to_dict(self) -> Mapping[str, Any]:
        """The config as a run stores it."""
        return self._whole

    @functools.cached_property
    def rl(self) -> RlSettings:
        """Generators alone have this section and the next."""
        fields = self._whole["rl"]
        return RlSettings(**{**fields, "batch_size": fields["batch_size"] or self.train.batch_size})

    @functools.cached_property
    def decode(self) -> DecodeSettings:
        return DecodeSettings(**self._whole["decode"])

    def model(self, kind: type[T]) -> T:
        """The `model` section, as the dataclass in which its family declares it."""
        try:
            return kind(**{k: v for k, v in self._whole["model"].items() if k != "name"})
        except TypeError as error:
            raise UserError(f"config.model does not suit '{self.family}': {error}") from error
