"""The tables of docs/papers.md on Liu et al.'s generators."""

from collections.abc import Callable, Sequence

from experiments import claims, results
from experiments.claims import Best, Claim
from experiments.results import GENERATION, Grid
from paraphrase_rl.studies import published

_OVERLAP = ("bleu2", "rouge1", "rouge2")
_BLEU_ROUGE = ("bleu2", "rouge1")
_BRIEF = (*_OVERLAP, "bleu_ori1", "ibleu")
_OTHERS = Best(
    "the best other", ("seq2seq", "pnet", "pnet_rouge_ref", "pnet_rouge_ori", "pnet_sem_ori")
)
_BOTH_CORPORA = (
    *claims.on(_OVERLAP, "copying raises the reference metrics", "pnet", "seq2seq"),
    *claims.on(_OVERLAP, "ROUGE-ref raises them further", "pnet_rouge_ref", "pnet"),
    Claim("ROUGE-ori lowers BLEU-ori", "pnet", "pnet_rouge_ori", "bleu_ori1"),
)
_QUORA = (
    *claims.on(("rouge1", "rouge2"), "all three give the best ROUGE", "pnet_all", _OTHERS),
    Claim("with no more BLEU-ori than PNet", "pnet", "pnet_all", "bleu_ori1"),
)
_GRADNORM = (
    *claims.on((*_OVERLAP, "ibleu"), "GradNorm beats fixed weights", "pnet_all", "fixed_weights"),
    Claim("and copies less", "fixed_weights", "pnet_all", "bleu_ori1"),
)
_CONTROL = (
    *claims.on(_BLEU_ROUGE, "more cross-entropy alone helps", "no_reward", "pnet"),
    Claim("and raises BLEU-ori", "no_reward", "pnet", "bleu_ori1"),
    *claims.on(_BLEU_ROUGE, "ROUGE-ref adds to that", "pnet_rouge_ref", "no_reward"),
    Claim("ROUGE-ori lowers BLEU-ori", "no_reward", "pnet_rouge_ori", "bleu_ori1"),
    *claims.on(_BLEU_ROUGE, "all three add to it", "pnet_all", "no_reward"),
    Claim("and lower BLEU-ori", "no_reward", "pnet_all", "bleu_ori1"),
)


def _tests(study: str) -> dict[str, claims.Test]:
    return results.load(f"papers/{study}")["tests"]


def _paper(number: int) -> published.Table:
    return published.table("generation", number)[1]


def _table(study: str, test: str, paper: published.Table) -> Grid:
    return claims.beside(_tests(study)[test], paper, GENERATION)


def _judge(listed: Sequence[Claim], study: str, paper: published.Table) -> Grid:
    return claims.judge(listed, {f"`{name}`": own for name, own in _tests(study).items()}, paper)


def _gradnorm() -> Grid:
    header, *lines = _judge(_GRADNORM, "quora-seeds", {})
    test = _tests("quora-seeds")["test"]
    for line, claim in zip(lines, _GRADNORM, strict=True):
        line.append(claims.by_run(claim, test))
    return [[*header, "each seed, on `test`"], *lines]


def _log() -> Grid:
    def change(own: dict[str, list[float]], name: str, scale: int = 1) -> str:
        return " → ".join(f"{scale * value:.2f}" for value in own.get(name, ()))

    grid: Grid = [["", "objective", "samples' reward", "greedy reward", "weight"]]
    rows = results.load("papers/quora-log") | results.load("papers/quora-weights-log")
    for row, own in rows.items():
        names = [key.removeprefix("weight/") for key in own if key.startswith("weight/")]
        for i, name in enumerate(names):
            rewards = (change(own, f"{group}/{name}", 100) for group in ("reward", "baseline"))
            grid.append(["" if i else f"`{row}`", name, *rewards, change(own, f"weight/{name}")])
    return grid


def _bleu_parts() -> Grid:
    titles = {"length": "length", "in_reference": "in reference", "in_source": "in source"}
    corpora = {name: results.load(f"papers/{name}-bleu") for name in ("quora", "twitter")}
    header = [f"{name.title()}: {title}" for name in corpora for title in titles.values()]
    return [
        ["", *header],
        *(
            [f"`{row}`", *(own[row][part] for own in corpora.values() for part in titles)]
            for row in _paper(2)
        ),
    ]


TABLES: dict[str, Callable[[], Grid]] = {
    "liu-claims-quora": lambda: _judge((*_BOTH_CORPORA, *_QUORA), "quora", _paper(2)),
    "liu-2": lambda: _table("quora", "test", _paper(2)),
    "liu-2-unseen": lambda: _table("quora", "test-unseen", {}),
    "liu-claims-twitter": lambda: _judge(_BOTH_CORPORA, "twitter", _paper(3)),
    "liu-3": lambda: _table("twitter", "test", _paper(3)),
    "liu-3-unseen": lambda: _table("twitter", "test-unseen", {}),
    "liu-control": lambda: _judge(_CONTROL, "quora-weights", {}),
    "liu-gradnorm": _gradnorm,
    "liu-seeds": lambda: claims.beside(_tests("quora-seeds")["test"], {}, _BRIEF),
    "liu-bleu": _bleu_parts,
    "liu-log": _log,
}
