"""The papers' own figures, by the names of our variants."""

_GENERATION = (
    "bleu2",
    "rouge1",
    "rouge2",
    "meteor",
    "emb_average",
    "emb_extrema",
    "emb_greedy",
    "bleu_ori1",
)
_DETECTION = ("precision", "recall", "accuracy", "f1")
_BY_CLASS = {5: ("recall_P", "recall_NP"), 6: ("f1_P", "f1_NP", "f1_SP")}
_TABLES: dict[str, dict[str, tuple[float, ...]]] = {
    "Liu et al., Table 2 (Quora)": {
        "seq2seq": (40.20, 59.27, 32.00, 30.49, 92.58, 71.94, 82.63, 60.57),
        "pnet": (42.89, 61.81, 35.27, 34.21, 93.35, 75.22, 92.11, 67.91),
        "pnet_rouge_ref": (44.99, 63.84, 36.97, 34.78, 93.73, 76.10, 92.12, 70.54),
        "pnet_rouge_ori": (42.82, 59.96, 33.93, 33.32, 93.10, 74.13, 90.61, 66.63),
        "pnet_sem_ori": (45.01, 63.08, 36.61, 34.83, 93.81, 76.34, 92.12, 71.06),
        "pnet_all": (44.63, 64.66, 38.22, 35.02, 93.74, 76.33, 92.31, 67.60),
    },
    "Liu et al., Table 3 (Twitter)": {
        "seq2seq": (30.86, 40.65, 28.35, 20.68, 82.91, 53.71, 87.36, 48.31),
        "pnet": (31.10, 43.21, 28.94, 23.91, 84.04, 54.66, 90.16, 52.87),
        "pnet_rouge_ref": (33.45, 45.89, 31.20, 25.60, 84.92, 56.86, 92.28, 57.16),
        "pnet_rouge_ori": (28.48, 39.67, 26.30, 21.93, 81.52, 51.43, 88.42, 46.39),
        "pnet_sem_ori": (28.64, 40.36, 26.43, 21.87, 82.68, 52.37, 90.81, 49.19),
        "pnet_all": (32.84, 45.51, 30.61, 25.20, 85.57, 57.46, 93.81, 53.21),
    },
    "Senthil Kumar et al., Table 3 (Tamil, subtask 1)": {
        "gru_nb": (74.46, 52.24, 67.16, 61.40),
        "gru_sl": (72.78, 54.96, 67.20, 62.30),
        "gnmt1_sl": (75.84, 61.76, 71.04, 68.08),
        "gnmt1_nb": (72.98, 67.84, 71.36, 70.32),
        "gnmt3_nb": (78.14, 71.76, 75.04, 74.81),
    },
    "Senthil Kumar et al., Table 4 (Tamil, subtask 2)": {
        "bilstm_sl": (64.52, 62.74, 75.42, 61.76),
        "bilstm_nb": (61.98, 61.06, 74.45, 60.58),
        "gru_sl": (63.56, 62.54, 75.05, 61.81),
        "gru_nb": (63.91, 62.37, 74.66, 61.71),
        "gnmt1_sl": (60.55, 58.98, 72.66, 58.11),
        "gnmt1_nb": (61.39, 60.16, 73.33, 59.48),
        "gnmt3_nb": (60.55, 60.50, 73.39, 60.49),
    },
    "Senthil Kumar et al., Table 5 (Tamil, subtask 1)": {
        "gru_nb": (65.30, 68.40),
        "gru_sl": (68.70, 66.20),
        "gnmt1_sl": (77.20, 66.93),
        "gnmt1_nb": (84.80, 62.40),
        "gnmt3_nb": (89.70, 65.27),
    },
    "Senthil Kumar et al., Table 6 (Tamil, subtask 2)": {
        "bilstm_sl": (64.43, 56.70, 64.16),
        "bilstm_nb": (65.45, 53.56, 62.71),
        "gru_sl": (64.47, 54.75, 66.20),
        "gru_nb": (63.51, 55.68, 65.93),
        "gnmt1_sl": (60.53, 52.19, 61.58),
        "gnmt1_nb": (62.34, 52.99, 63.10),
        "gnmt3_nb": (63.01, 56.69, 63.62),
    },
}
_MAIN = {"generation": ("Liu", (2, 3)), "detection": ("Senthil Kumar", (3, 4))}

Table = dict[str, dict[str, float]]  # Row, then metric.


def table(task: str, number: int) -> tuple[str, Table]:
    """The title and the figures of one table of a task's paper."""
    names = _GENERATION if task == "generation" else _BY_CLASS.get(number, _DETECTION)
    start = f"{_MAIN[task][0]} et al., Table {number} "
    (title,) = (title for title in _TABLES if title.startswith(start))
    return title, {row: dict(zip(names, own, strict=True)) for row, own in _TABLES[title].items()}


def tables(task: str) -> dict[str, Table]:
    """The main tables of a task's paper, by title."""
    return dict(table(task, number) for number in _MAIN[task][1])
