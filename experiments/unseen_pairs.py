"""`python -m experiments.unseen_pairs OUT PAIRS TRAIN...` keeps the pairs that share no sentence
with the paraphrases of any training file."""

import sys
from pathlib import Path

from paraphrase_rl.data_prep import reader, splits, writer
from paraphrase_rl.data_prep.columns import ReadOptions

if __name__ == "__main__":
    own, *training = (reader.read_paraphrases(path, ReadOptions()) for path in sys.argv[2:])
    seen = {text for pairs in training for pair in pairs for text in splits.pair_key(pair)}
    unseen = [pair[:2] for pair in own if seen.isdisjoint(splits.pair_key(pair))]
    writer.write_table(Path(sys.argv[1]), [("source", "target"), *unseen])
