"""Recurrent layers. Sequences are time-major, [time, ..., features]."""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models import precision

Carry = tuple[Array, ...]  # (h, c) for an LSTM and (h,) for a GRU.


def _kernel_gradient(x: Array, dy: Array) -> Array:
    """x^T dy. On a CPU, XLA's fast kernels take no transposed left operand, and its fallback is
    up to twice as slow; the barrier makes it transpose x first."""
    x, dy = x.reshape(-1, x.shape[-1]), dy.reshape(-1, dy.shape[-1])
    if x.shape[1] >= 8 * dy.shape[1]:  # As for an adapter, where transposing x would cost most.
        return _kernel_gradient(dy, x).T
    return jax.lax.optimization_barrier(x.T) @ dy


@jax.custom_vjp
def matmul(x: Array, kernel: Array) -> Array:
    """x [..., in] times kernel [in, out], as one two-dimensional product."""
    return (x.reshape(-1, x.shape[-1]) @ kernel).reshape(*x.shape[:-1], kernel.shape[-1])


matmul.defvjp(
    lambda x, kernel: (matmul(x, kernel), (x, kernel)),
    lambda saved, dy: (matmul(dy, saved[1].T), _kernel_gradient(saved[0], dy)),
)


class Linear(nn.Module):
    """`nn.Dense` on `matmul`: float32 weights, computed in the input's dtype; or else a
    narrow kernel (see `precision`)."""

    features: int
    use_bias: bool = True

    @nn.compact
    def __call__(self, x: Array) -> Array:
        shape = (x.shape[-1], self.features)
        if self.has_variable("params", "narrow"):
            y = precision.product(x, **self.get_variable("params", "narrow"))
        else:
            kernel = self.param("kernel", nn.initializers.glorot_uniform(), shape)
            y = matmul(x, kernel.astype(x.dtype))
        if self.use_bias:
            y += self.param("bias", nn.initializers.zeros, shape[1:]).astype(x.dtype)
        return y


def _sigmoid(x: Array) -> Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def _slopes(z: Array) -> Array:
    """sigmoid(z) = (1 + tanh(z / 2)) / 2, so one vectorised tanh serves all four gates."""
    return jnp.repeat(jnp.array([0.5, 0.5, 1.0, 0.5], z.dtype), z.shape[-1] // 4)


def _lstm_update(squashed: Array, c: Array) -> Carry:
    """New (h, c) from tanh(slopes z) [B, 4 * size]: input, forget, candidate, output."""
    i, f, g, o = jnp.split(squashed, 4, axis=-1)
    c = (0.5 * f + 0.5) * c + (0.5 * i + 0.5) * g
    return (0.5 * o + 0.5) * jnp.tanh(c), c


def _lstm_step(kernel: Array, carry: Carry, x: tuple[Array, Array]) -> tuple[Carry, Any]:
    z = x[0] + carry[0] @ kernel
    squashed = jnp.tanh(z * _slopes(z))
    new = _hold(x[1], _lstm_update(squashed, carry[1]), carry)
    return new, (new[0], squashed, carry[1])


def _hold(keep: Array, new: Carry, old: Carry) -> Carry:
    return tuple(jnp.where(keep[..., None], n, o) for n, o in zip(new, old, strict=True))


def _lstm_forward(
    reverse: bool, kernel: Array, inputs: Array, mask: Array, carry: Carry
) -> tuple[tuple[Carry, Array], Any]:
    step = functools.partial(_lstm_step, kernel)
    last, (outputs, gates, cs) = jax.lax.scan(step, carry, (inputs, mask), reverse=reverse)
    first = carry[0][None]
    hs = jnp.concatenate([outputs[1:], first] if reverse else [first, outputs[:-1]])
    return (last, outputs), (kernel, mask, gates, hs, cs)


def _lstm_backward(reverse: bool, saved: Any, cotangents: tuple[Carry, Array]) -> Any:
    """Differentiating `scan` would add a small product to the kernel's gradient at every step.
    One large product after the loop is much faster, and fewer activations are stored."""
    kernel, mask, gates, hs, cs = saved
    transposed = kernel.T

    def step(d_carry: Carry, x: tuple[Array, ...]) -> tuple[Carry, Array]:
        d_output, keep, squashed, c = x
        d_new = (d_carry[0] + d_output, d_carry[1])
        d_squashed, dc = jax.vjp(_lstm_update, squashed, c)[1](d_new)
        dz = jnp.where(keep[..., None], d_squashed * (1 - squashed**2) * _slopes(squashed), 0)
        return _hold(keep, (dz @ transposed, dc), d_new), dz

    d_carry, dzs = jax.lax.scan(
        step, cotangents[0], (cotangents[1], mask, gates, cs), reverse=not reverse
    )
    return _kernel_gradient(hs, dzs), dzs, None, d_carry


def _lstm(
    reverse: bool, kernel: Array, inputs: Array, mask: Array, carry: Carry
) -> tuple[Carry, Array]:
    return _lstm_forward(reverse, kernel, inputs, mask, carry)[0]


lstm_scan = jax.custom_vjp(_lstm, nondiff_argnums=(0,))
lstm_scan.defvjp(_lstm_forward, _lstm_backward)


def gru_scan(
    reverse: bool, kernel: Array, inputs: Array, mask: Array, carry: Carry
) -> tuple[Carry, Array]:
    """Cho et al.'s GRU, with the reset applied before the product. Order: reset, update, new."""
    split = 2 * kernel.shape[0]
    gate_kernel, new_kernel = kernel[:, :split], kernel[:, split:]

    def step(carry: Carry, x: tuple[Array, Array]) -> tuple[Carry, Array]:
        (h,) = carry
        reset, update = jnp.split(_sigmoid(x[0][..., :split] + h @ gate_kernel), 2, -1)
        new = jnp.tanh(x[0][..., split:] + (reset * h) @ new_kernel)
        carry = _hold(x[1], (update * h + (1 - update) * new,), carry)
        return carry, carry[0]

    return jax.lax.scan(step, carry, (inputs, mask), reverse=reverse)


class Recurrent(nn.Module):
    """One LSTM or GRU layer, with the input projection hoisted out of the loop."""

    size: int
    cell: str = "lstm"
    reverse: bool = False
    forget_bias: float = 1.0

    @nn.compact
    def __call__(
        self, x: Array, mask: Array | None = None, carry: Carry | None = None
    ) -> tuple[Carry, Array]:
        """x [T, ..., D] to (last carry, outputs [T, ..., size]). Masked steps hold the carry."""
        is_lstm, outer = self.cell == "lstm", x.shape[1:-1]
        x = x.reshape(len(x), -1, x.shape[-1])
        offsets = (0.0, self.forget_bias, 0.0, 0.0) if is_lstm else (1.0, 1.0, 0.0)
        width = len(offsets) * self.size
        inputs = Linear(width, name="input")(x) + jnp.repeat(jnp.array(offsets, x.dtype), self.size)
        kernel = self.param("kernel", nn.initializers.glorot_uniform(), (self.size, width))
        kernel = kernel.astype(x.dtype)
        if carry is None:
            carry = (jnp.zeros((x.shape[1], self.size), x.dtype),) * (2 if is_lstm else 1)
        carry = tuple(part.reshape(-1, self.size) for part in carry)
        mask = jnp.ones(x.shape[:2], bool) if mask is None else mask.reshape(x.shape[:2])
        if is_lstm and len(x) == 1:  # One decoding step needs no loop.
            carry, _ = _lstm_step(kernel, carry, (inputs[0], mask[0]))
            outputs = carry[0][None]
        else:
            scan = lstm_scan if is_lstm else gru_scan
            carry, outputs = scan(self.reverse, kernel, inputs, mask, carry)
        return tuple(c.reshape(*outer, -1) for c in carry), outputs.reshape(len(x), *outer, -1)


class Bidirectional(nn.Module):
    """Two layers of `size` units that read in opposite directions."""

    size: int
    cell: str = "lstm"
    forget_bias: float = 1.0

    @nn.compact
    def __call__(self, x: Array, mask: Array) -> tuple[tuple[Carry, Carry], Array]:
        """Returns the (forward, backward) carries and outputs [T, B, 2 * size]."""
        (first, forward), (second, backward) = (
            Recurrent(self.size, self.cell, reverse, self.forget_bias, name=name)(x, mask)
            for name, reverse in (("forward", False), ("backward", True))
        )
        return (first, second), jnp.concatenate([forward, backward], -1)


def dropout_mask(module: nn.Module, rate: float, shape: tuple[int, ...], dtype: Any) -> Array:
    """A scaled keep-mask, or ones without a `dropout` key. Callers share it over time steps."""
    if rate == 0 or not module.has_rng("dropout"):
        return jnp.ones(shape, dtype)
    keep = jax.random.bernoulli(module.make_rng("dropout"), 1 - rate, shape)
    return (keep / (1 - rate)).astype(dtype)
