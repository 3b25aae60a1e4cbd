"""ml-collections configs: one file a corpus, each with `get_config(variants)`."""
