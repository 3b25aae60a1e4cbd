"""Seeds, folds, significance tests, tables and the report page."""
