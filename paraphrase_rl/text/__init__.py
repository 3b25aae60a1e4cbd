"""Normalising, tokenising, vocabularies and batching."""
