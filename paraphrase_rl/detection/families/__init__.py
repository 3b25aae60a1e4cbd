"""The four kinds of detector."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from paraphrase_rl import files
from paraphrase_rl.detection.families import pretrained
from paraphrase_rl.detection.families.adapted import Adapted
from paraphrase_rl.detection.families.compare import Compared
from paraphrase_rl.detection.families.encoder_decoder import Joined
from paraphrase_rl.detection.family import Family, Pairs
from paraphrase_rl.models.bert import BertShape
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store
from paraphrase_rl.text import tokens
from paraphrase_rl.text.vocabulary import Vocabulary


def create(
    config: Settings, classes: int, pairs: Pairs
) -> tuple[Family, dict[str, Any], dict[str, Any]]:
    """A family for training on `pairs`, with the notes and the files that `restore` needs."""
    if config.family == "adapted":
        family = Adapted(config, classes, None)
        inputs = {"config.model.base": family.notes["base"]["sha256"]}
        return family, {**family.notes, "inputs": inputs}, {}
    if config.family == "pretrained":
        model = config.model(pretrained.Model)
        snapshot = hub.Snapshot.open(model.encoder)
        encoder = encoders.read(snapshot, model.layers)
        stored = {store.TOKENIZER: encoder.tokenizer, store.WORD_TABLE: encoder.words}
        inputs = {"config.model.encoder": snapshot.sha256}
        notes = {"encoder": dataclasses.asdict(encoder.shape), "inputs": inputs}
        return pretrained.Pretrained(config, classes, encoder), notes, stored
    sentences = map(tokens.tokenize, dict.fromkeys(text for pair in pairs for text in pair[:2]))
    vocabulary = Vocabulary.build(sentences, config.text.vocab_size, config.text.min_count)
    kind = Compared if config.family == "compare" else Joined
    words = json.dumps(vocabulary.words, ensure_ascii=False, indent=0)
    return kind(config, classes, vocabulary), {}, {store.VOCAB: words}


def restore(path: Path, config: Settings, meta: dict[str, Any]) -> Family:
    classes = len(meta["labels"])
    if config.family == "adapted":
        return Adapted(config, classes, meta["base"])
    if config.family == "pretrained":
        words = store.read_array(path / store.WORD_TABLE)
        tokenizer = store.intact(path / store.TOKENIZER).read_text("utf-8")
        encoder = encoders.Encoder(BertShape(**meta["encoder"]), None, words, tokenizer)
        return pretrained.Pretrained(config, classes, encoder)
    kind = Compared if config.family == "compare" else Joined
    return kind(config, classes, Vocabulary(files.read_json(store.intact(path / store.VOCAB))))
