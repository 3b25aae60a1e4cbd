"""Metrics of generated text and of classifiers, on a 0-100 scale."""
