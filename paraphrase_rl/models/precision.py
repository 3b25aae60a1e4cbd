"""Frozen kernels in bfloat16 or int8. Only a product's operands are narrow: its result, and all
that lies between two products, stays in float32.

A narrow kernel is a `table` [out, in], which XLA's CPU kernels read fastest when the rows are few.
In int8 each of its rows has a `step`, and each row of the input finds its own, so that no row's
result depends on another's.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

PRECISIONS = ("float32", "bfloat16", "int8")


def _rounded(x: Array) -> tuple[Array, Array]:
    step = jnp.maximum(jnp.abs(x).max(-1, keepdims=True), 1e-20) / 127
    return jnp.round(x / step).astype(jnp.int8), step


@functools.partial(jax.jit, static_argnums=(1, 2))
def narrow(table: Array, precision: str, transpose: bool = False) -> dict[str, Array]:
    """The arguments of `product` for a table [..., out, in], or a kernel to `transpose`."""
    table = table.swapaxes(-1, -2) if transpose else table
    if precision == "bfloat16":
        return {"table": table.astype(jnp.bfloat16)}
    values, step = _rounded(table)
    return {"table": values, "step": step[..., 0]}


def narrowed(weights: Any, precision: str) -> Any:
    """A tree of weights with each `kernel` replaced by a `narrow` one."""
    if precision == "float32" or not isinstance(weights, dict):
        return weights
    rest = {name: narrowed(own, precision) for name, own in weights.items() if name != "kernel"}
    if "kernel" in weights:
        rest["narrow"] = narrow(weights["kernel"], precision, True)
    return rest


def _dot(x: Array, table: Array, axis: int, result: Any) -> Array:
    return jax.lax.dot_general(x, table, (((1,), (axis,)), ((), ())), preferred_element_type=result)


@jax.custom_vjp
def _half(x: Array, table: Array) -> Array:
    return _dot(x.astype(table.dtype), table, 1, jnp.float32)


_half.defvjp(
    lambda x, table: (_half(x, table), table),
    lambda table, dy: (_dot(dy.astype(table.dtype), table, 0, jnp.float32), None),
)


def product(x: Array, table: Array, step: Array | None = None) -> Array:
    """x [..., in] to [..., out]. Gradients pass through bfloat16, to x alone."""
    rows = x.reshape(-1, x.shape[-1])
    if step is None:
        y = _half(rows, table)
    else:
        values, own = _rounded(rows)
        y = _dot(values, table, 1, jnp.int32) * own * step
    return y.reshape(*x.shape[:-1], -1)
