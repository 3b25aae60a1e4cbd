"""Decoders. They take a step function, never a model."""
