"""What `Detector.mined` does: each script's texts are clustered by the models that read it."""

import dataclasses

from paraphrase_rl.api.routing import Router, by_script
from paraphrase_rl.text import scripts


@dataclasses.dataclass(frozen=True)
class Mined:
    clusters: list[list[int]]
    reasons: dict[int, str]  # By position, for the texts that only an exact repeat can join.
    models: list[str]  # For each text.


def find(
    router: Router, sentences: list[str], threshold: float, neighbours: int, embedder: str | None
) -> Mined:
    from paraphrase_rl.retrieval import mining, tfidf  # SciPy is slow to import.

    named, models = router.named, [""] * len(sentences)
    groups = by_script(map(scripts.of, sentences))
    routes = {
        script: router.route(script, sentences[rows[0]], embedder)
        for script, rows in groups.items()
    }
    if named and routes and not (route := next(iter(routes.values()))).encoder:
        groups, routes = {"": list(range(len(sentences)))}, {"": route}
    clusters: list[list[int]] = []
    reasons = {i: "the sentence is empty" for i, text in enumerate(sentences) if not text}
    for script, rows in groups.items():
        route, own = routes[script], [sentences[i] for i in rows]
        model, unread = route.predictor, set()
        if "base" in model.stored.meta:
            unread = set(model.too_long(own))
        for position, i in enumerate(rows):
            models[i] = model.stored.name
            if own[position] in unread:
                reasons[i] = f"the sentence is over {model.family.max_length // 2} tokens"
        embed = route.embedder(own) if route.encoder else tfidf.embed
        trust = mining.SEMANTIC if route.encoder and not route.spelling else mining.LEXICAL
        judge = model.paraphrase_probability
        found = mining.mine(own, embed, judge, threshold, neighbours, trust, unread)
        clusters += [[rows[i] for i in cluster] for cluster in found]
    return Mined(sorted(clusters, key=lambda c: (-len(c), c)), reasons, models)
