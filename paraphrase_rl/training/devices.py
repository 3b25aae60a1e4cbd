"""Data parallelism: state is replicated, and a batch's first axis is split over all devices."""

import logging
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from paraphrase_rl import environment
from paraphrase_rl.errors import UserError
from paraphrase_rl.models.precision import PRECISIONS
from paraphrase_rl.settings import Settings
from paraphrase_rl.training import compiling

_log = logging.getLogger(__name__)
_PATIENCE = 300  # Seconds for the other processes to start.
_DETERMINISTIC = "--xla_gpu_deterministic_ops=true"


def configure(config: Settings) -> None:
    """Applies `distributed` and `deterministic`. It must come before JAX's first computation."""
    _connect(config)
    if config.deterministic and _DETERMINISTIC not in os.environ.get("XLA_FLAGS", ""):
        flags = f"{os.environ.get('XLA_FLAGS', '')} {_DETERMINISTIC}".strip()
        with environment.temporarily(XLA_FLAGS=flags):
            jax.jit(lambda: 0)()  # XLA reads its flags once, and at the latest now.


def _connect(config: Settings) -> None:
    hosts = config.distributed
    if jax.distributed.is_initialized():
        return
    if hosts.processes > 1 and not hosts.coordinator:
        raise UserError("several processes need config.distributed.coordinator=HOST:PORT")
    if hosts.coordinator != "auto" and hosts.processes <= 1:
        return
    jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
    _log.info("waiting up to %d s for every process to start", _PATIENCE)
    if hosts.coordinator == "auto":
        jax.distributed.initialize(initialization_timeout=_PATIENCE)
    else:
        jax.distributed.initialize(
            hosts.coordinator,
            hosts.processes,
            hosts.process_id,
            initialization_timeout=_PATIENCE,
            cluster_detection_method="deactivate",  # It may ask a cloud's metadata server.
        )


def precision(asked: str | None, own: str) -> str:
    """The precision to predict in. A model's `own` is for a CPU: an accelerator needs no help."""
    if asked not in (None, *PRECISIONS):
        raise UserError(f"the precision must be one of {', '.join(PRECISIONS)}, not '{asked}'")
    return asked or (own if jax.default_backend() == "cpu" else "float32")


def is_primary() -> bool:
    """Whether this is the process that writes files."""
    return jax.process_index() == 0


def on_any_host(flag: bool) -> bool:
    """Whether any process says True. Every process must call it, so it is a barrier too."""
    if jax.process_count() == 1:
        return flag
    return bool(multihost_utils.process_allgather(np.array(flag)).any())


class DataParallel:
    def __init__(self, batch_size: int, phase: str) -> None:
        if batch_size % jax.device_count():
            raise UserError(
                f"config.{phase}.batch_size is {batch_size}, which {jax.device_count()} devices "
                "cannot share equally"
            )
        mesh = Mesh(np.array(jax.devices()), ("batch",))
        self._whole = NamedSharding(mesh, PartitionSpec())
        self._split = NamedSharding(mesh, PartitionSpec("batch"))

    @staticmethod
    def _place(tree: Any, sharding: NamedSharding) -> Any:
        # Every process computes the same arrays, so each takes its part without communication.
        def place(leaf: Any) -> jax.Array:
            array = np.array(leaf)  # A copy: the step overwrites the buffers that it is given.
            return jax.make_array_from_callback(array.shape, sharding, lambda i: array[i])

        return jax.tree.map(place, tree)

    def replicate(self, tree: Any) -> Any:
        return self._place(tree, self._whole)

    def shard(self, batch: Any) -> Any:
        return self._place(batch, self._split)

    def jit(
        self, step: Callable[..., Any], quick: bool = False, consumes: bool = True
    ) -> Callable[..., Any]:
        """Compiles a function whose results every device holds, and which `consumes` its first
        argument."""
        donated = (0,) if consumes else ()
        return compiling.jit(step, quick, donate_argnums=donated, out_shardings=self._whole)


def local(tree: Any) -> Any:
    """This process's copy of replicated arrays, on one device."""
    return jax.tree.map(lambda x: x.addressable_data(0), tree)
