"""`jax.jit` for work so short that compiling it is most of the cost."""

import functools
from collections.abc import Callable
from typing import Any

import jax

_QUICK = {"xla_backend_optimization_level": 0, "xla_cpu_use_fusion_emitters": False}


@functools.cache
def _quick_options() -> dict[str, Any]:
    """These cut a CPU compilation to a fifth. XLA's options change, so they are tried first."""
    if jax.default_backend() != "cpu":
        return {}
    try:
        jax.jit(lambda: 0, compiler_options=_QUICK).lower().compile()
    except jax.errors.JaxRuntimeError:
        return {}
    return _QUICK


def jit(function: Callable[..., Any], quick: bool = True, **options: Any) -> Callable[..., Any]:
    return jax.jit(function, compiler_options=_quick_options() if quick else {}, **options)
