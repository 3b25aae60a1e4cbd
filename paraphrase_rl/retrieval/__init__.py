"""Finds paraphrases in lists, over an embedder and a pair scorer."""
