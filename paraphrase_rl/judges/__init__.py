"""Pretrained judges of text: sentences in, numbers out."""
