"""The peers' side of the benchmark. It runs in their environment and imports nothing of ours.

It reads the workload from the JSON file named on the command line. Then, for each line on standard
input that names a piece of work, it does that work once and prints the seconds it took.
"""

import argparse
import json
import sys
import time
import types
from collections.abc import Callable
from typing import Any

import peer_pretrained
import torch
from torch import nn

Work = Callable[[], None]
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def _options(add: Callable[[Any], None], flags: str) -> argparse.Namespace:
    from onmt.utils.parse import ArgumentParser

    parser = ArgumentParser()
    add(parser)
    return parser.parse_args(flags.split())


def opennmt(workload: dict[str, Any]) -> dict[str, Work]:
    for name in ("spacy", "fasttext"):  # Imported for text transforms that are not used here.
        sys.modules[name] = types.ModuleType(name)
    import onmt.model_builder
    import onmt.opts
    import onmt.trainer
    import onmt.translate
    import pyonmttok
    from onmt.inputters import text_utils
    from onmt.utils.parse import ArgumentParser

    gpu = DEVICE == "cuda"
    opt = _options(
        onmt.opts.train_opts,
        "-data none -src_vocab none -share_vocab -share_embeddings -encoder_type brnn -layers 2 "
        "-hidden_size 256 -word_vec_size 128 -global_attention mlp -copy_attn -reuse_copy_attn "
        "-input_feed 0 -dropout 0.1 -optim adam -learning_rate 0.001 -adam_beta2 0.98 "
        "-max_grad_norm 5" + " -gpu_ranks 0" * gpu,
    )
    opt.data = {}
    ArgumentParser.update_model_opts(opt)
    specials = ["<unk>", "<blank>", "<s>", "</s>"]
    vocab = pyonmttok.build_vocab_from_tokens(workload["words"], special_tokens=specials)
    vocab.default_id = vocab["<unk>"]
    vocabs = {"src": vocab, "tgt": vocab, "data_task": "seq2seq", "decoder_start_token": "<s>"}
    model = onmt.model_builder.build_model(opt, opt, vocabs, None, gpu - 1)
    # Without input feeding its decoder leaves out the line that reuses attention for copying.
    model.decoder.register_forward_hook(lambda _, __, out: out[1].update(copy=out[1]["std"]))
    optimizer = onmt.utils.Optimizer.from_opt(model, opt)
    trainer = onmt.trainer.build_trainer(opt, gpu - 1, model, vocabs, optimizer)

    def tensors(pairs: list[list[str]]) -> Any:
        examples = []
        for i, (source, target) in enumerate(sorted(pairs, key=lambda p: -p[0].count(" "))):
            example = {"src": {"src": source}, "tgt": {"tgt": target} if target else None}
            example = text_utils._addcopykeys(vocabs, {**example, "cid": "", "cid_line_number": i})
            examples.append((text_utils.numericalize(vocabs, example), i))
        return text_utils.tensorify(vocabs, examples, DEVICE)

    batches = [tensors(pairs) for pairs in workload["train"]]
    sources = [tensors([[text, ""] for text in texts]) for texts in workload["decode"]]
    steps = workload["decode_steps"]
    flags = f"-model none -src none -beam_size 5 -max_length {steps} -min_length {steps}"
    search = _options(onmt.opts.translate_opts, f"{flags} -max_length_ratio 0 -gpu {gpu - 1}")
    scorer = onmt.translate.GNMTGlobalScorer.from_opt(search)
    translator = onmt.translate.Translator.from_opt(
        model, vocabs, search, opt, global_scorer=scorer
    )

    def train() -> None:
        model.train()
        for batch in batches:
            stats = onmt.utils.Statistics(), onmt.utils.Statistics()
            trainer._gradient_accumulation([batch], len(batch["srclen"]), *stats)

    def decode() -> None:
        model.eval()
        for batch in sources:
            found = translator.translate_batch(batch, False)["predictions"]
            assert len(found[0][0]) == steps

    return {"train": train, "decode": decode}


class Gnmt(nn.Module):
    """`dpil:gnmt3_nb` in `nn.LSTM` layers.

    It reads padding as if it were words, since packing would take PyTorch off its fast CPU kernel.
    """

    def __init__(self, words: int, size: int = 128, layers: int = 5) -> None:
        super().__init__()
        self.embedding, self.start = nn.Embedding(words, size), nn.Parameter(torch.zeros(size))
        widths = [size, 2 * size, *[size] * (layers - 2)]
        self.encoder = nn.ModuleList(
            nn.LSTM(w, size, bidirectional=not i) for i, w in enumerate(widths)
        )
        self.decoder = nn.ModuleList(nn.LSTM(2 * size if i else size, size) for i in range(layers))
        self.query, self.key = nn.Linear(size, size), nn.Linear(size, size, bias=False)
        self.vector, self.gain = nn.Parameter(torch.randn(size)), nn.Parameter(torch.ones(()))
        self.projection = nn.Linear(size, 2, bias=False)

    def drop(self, x: torch.Tensor) -> torch.Tensor:
        return x * nn.functional.dropout(torch.ones_like(x[0]), 0.2)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        values, states = self.embedding(ids.T), []
        for i, layer in enumerate(self.encoder):
            y, (h, c) = layer(self.drop(values))
            values = values + y if i > 1 else y
            states.append((h[-1:], c[-1:]))
        x, _ = self.decoder[0](self.drop(self.start.expand(1, len(ids), -1)), states[0])
        scores = torch.tanh(self.query(x) + self.key(values)) @ (
            self.gain * self.vector / self.vector.norm()
        )
        weights = scores.masked_fill(ids.T == 0, -1e9).softmax(0)
        context = torch.einsum("sb,sbh->bh", weights, values)[None]
        for i in range(1, len(states)):
            y, _ = self.decoder[i](self.drop(torch.cat([x, context], -1)), states[i])
            x = x + y if i > 1 else y
        return self.projection(x[0])


def gnmt(workload: dict[str, Any]) -> Work:
    model = Gnmt(workload["gnmt_words"]).to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), 1.0)
    batches = [[torch.tensor(x, device=DEVICE) for x in batch] for batch in workload["gnmt"]]

    def train() -> None:
        for ids, labels in batches:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(ids), labels, ignore_index=-1).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimizer.step()

    return train


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        workload = json.load(file)
    torch.set_flush_denormal(True)  # As XLA does; denormal gradients would slow it unfairly.
    if "export" in workload:
        work = peer_pretrained.build(workload, DEVICE)
    else:
        work = {**opennmt(workload), "gnmt": gnmt(workload)}
    print(f"PyTorch {torch.__version__} on {DEVICE}", flush=True)
    for line in sys.stdin:
        start = time.perf_counter()
        work[line.strip()]()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
