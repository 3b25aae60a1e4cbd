"""Flax Linen modules. Pure: no files, no flags, every PRNG key an argument."""
