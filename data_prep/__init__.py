"""Users' files and public corpora to pairs; splits; the leak audit; TFDS."""
