"""The tables of docs/papers.md on Senthil Kumar et al.'s detectors."""

from collections.abc import Callable

from experiments import claims, results
from experiments.claims import Best, Claim
from experiments.results import Grid
from paraphrase_rl.studies import published

_TAMIL_TEST = "tamil-task1-test-half"


def _test(task: int, name: str = "folds") -> claims.Test:
    return results.load(f"papers/tamil-{task}")["tests"][name]


def _paper(number: int) -> published.Table:
    return published.table("detection", number)[1]


def _optimisers() -> Grid:
    adam = [
        _test(1, name)["rows"]["gnmt3_nb"]["accuracy"]["runs"][0] for name in ("folds", _TAMIL_TEST)
    ]
    sgd = [results.load(f"papers/tamil-1-sgd.{name}") for name in ("fold0", "test")]
    return [
        ["", "best step", "the fold's accuracy", "test accuracy"],
        ["SGD at 1.0", sgd[0]["step"], *(own["accuracy"] for own in sgd)],
        ["Adam at 0.001", _test(1)["steps"]["gnmt3_nb"][0], *adam],
        ["majority", None, *(own["baselines"]["majority"]["accuracy"] for own in sgd)],
    ]


def _subtask_1_claims() -> Grid:
    listed = (
        Claim("deeper gNMT beats GRU", "gnmt3_nb", "gru_nb", "accuracy"),
        Claim("", "gnmt3_nb", "gru_sl", "accuracy"),
        *claims.on(("accuracy", "f1"), "Bahdanau beats Luong in gNMT", "gnmt1_nb", "gnmt1_sl"),
    )
    return claims.judge(listed, {"ours": _test(1)}, _paper(3))


def _table_4() -> published.Table:
    """What this table calls accuracy is a mean over the classes, each against the rest."""
    return {
        row: {"one_vs_rest_accuracy" if name == "accuracy" else name: x for name, x in own.items()}
        for row, own in _paper(4).items()
    }


def _subtask_2_claims() -> Grid:
    others = Best("the best other", ("gru_nb", "gru_sl", "bilstm_nb", "bilstm_sl"))
    gnmt = Best("the best gNMT", ("gnmt1_sl", "gnmt1_nb", "gnmt3_nb"))
    listed = claims.on(("one_vs_rest_accuracy", "f1"), "gNMT does not lead", others, gnmt)
    return claims.judge(listed, {"ours": _test(2)}, _table_4())


TABLES: dict[str, Callable[[], Grid]] = {
    "senthil-claims-1": _subtask_1_claims,
    "senthil-3": lambda: claims.beside(
        _test(1), _paper(3), ("accuracy", "precision", "recall", "f1")
    ),
    "senthil-5": lambda: claims.beside(_test(1), _paper(5), ("recall_P", "recall_NP")),
    "tamil-test": lambda: claims.beside(
        _test(1, _TAMIL_TEST), {"gnmt3_nb": {"accuracy": 55.6}}, ("accuracy", "f1")
    ),
    "senthil-claims-2": _subtask_2_claims,
    "senthil-4": lambda: claims.beside(
        _test(2), _table_4(), ("accuracy", "one_vs_rest_accuracy", "precision", "recall", "f1")
    ),
    "senthil-6": lambda: claims.beside(_test(2), _paper(6), ("f1_P", "f1_NP", "f1_SP")),
    "tamil-optimisers": _optimisers,
}
