"""A config to the task that runs it."""
from pathlib import Path
from paraphrase_rl.data_prep import reader
from paraphrase_rl.training import data as data_, workdir
from paraphrase_rl.generation import trainer
def train(config, path):
    with workdir.locked(path):
        trainer.train(config, data_.load(config.data, reader.read_paraphrases), path, {})
