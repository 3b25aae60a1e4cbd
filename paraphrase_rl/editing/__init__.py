"""Whole documents and training files, through a function that paraphrases sentences."""
