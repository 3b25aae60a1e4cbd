"""Shared fixtures. The environment is set before JAX loads, and subprocesses inherit it."""

import importlib.metadata
import os
import tempfile

# Compiling is most of the suite's time, and the tests' models are too small to need optimising.
_FLAGS = "--xla_backend_optimization_level=0"
if importlib.metadata.version("jaxlib").startswith("0.10."):
    _FLAGS += " --xla_cpu_use_fusion_emitters=false"
os.environ.setdefault("XLA_FLAGS", _FLAGS)
os.environ.setdefault("JAX_PLATFORMS", "cpu")
# Downloaded models stay in the user's cache, although compiled code does not.
_USER_CACHE = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
os.environ.setdefault("HF_HOME", os.path.join(_USER_CACHE, "huggingface"))
if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
    _CACHE = tempfile.TemporaryDirectory()
    os.environ["JAX_COMPILATION_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] = _CACHE.name
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")

import json  # noqa: E402
import socket  # noqa: E402
from typing import NamedTuple  # noqa: E402

import filelock  # noqa: E402
import hypothesis  # noqa: E402
import pytest  # noqa: E402
from support import DATA, DETECTOR, GENERATOR, TRANSFORMER  # noqa: E402

from paraphrase_rl.cli import main  # noqa: E402

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)  # fmt: skip
hypothesis.settings.load_profile("quick")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        (record,) = self.records
        return record

    def refused(self, *words):
        """Whether the command failed as a user's mistake should, naming each of `words`."""
        assert self.status == 2, self.err
        message = self.err[self.err.rindex("error: ") :]
        assert message.count("\n") <= 2 and "Traceback" not in self.err
        return all(word in message for word in words)


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        status = main.run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Fails any test whose code, run in this process, tries to reach another host."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("the tests allow no connections")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not attempts


@pytest.fixture
def hub_access(no_network, monkeypatch):
    """Lets a test download from Hugging Face."""
    monkeypatch.undo()


def _trained(factory, name, flags):
    """Trains once, whichever worker asks first. Tests must not change the folder."""
    root = factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with filelock.FileLock(root / f"{name}.lock"):
        if not (root / name / "weights.safetensors").exists():
            assert main.run(["train", *flags, f"--workdir={root / name}"]) == 0
    return root / name


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    return _trained(tmp_path_factory, "generator", GENERATOR)


@pytest.fixture(scope="session")
def transformer(tmp_path_factory):
    return _trained(tmp_path_factory, "transformer", TRANSFORMER)


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    return _trained(tmp_path_factory, "detector", DETECTOR)


@pytest.fixture
def corpora():
    if not DATA.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return DATA
