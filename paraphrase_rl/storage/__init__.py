"""Stored models, work directories and checkpoints."""
