"""Writes the bundled sample by crossing model-written question patterns with topics.

python experiments/make_sample.py
"""

import random
from pathlib import Path

_SKILLS = """English, French, Tamil, Hindi, Spanish, German, Python, Java, chess, handwriting,
cooking, drawing, swimming, typing, algebra, spelling, singing, tennis, photography, public
speaking, guitar, Italian, Korean, geometry, baking, juggling, sewing, piano, statistics, creative
writing, Greek, pottery, knitting, calculus, Russian, rowing, grammar, carpentry, Swahili, mental
arithmetic"""
_PLACES = """Paris, Chennai, Tokyo, Nairobi, Lima, Oslo, Cairo, Madurai, Lisbon, Sydney, Toronto,
Delhi, Hanoi, Dublin, Mexico City, Vienna, Seoul, Kochi, Prague, Cape Town, Athens, Quito, Accra,
Berlin, Manila, Riga, New York, Jaipur, Havana, Zurich"""
_THINGS = """laptop, bicycle, camera, kettle, printer, sofa, tent, violin, phone, watch, ladder,
fridge, telescope, mattress, scooter, desk lamp, backpack, router, blender, sewing machine,
helmet, drill, keyboard, kayak, toaster, heater, wheelbarrow, microscope, radio, rice cooker"""

# The patterns of one group mean the same; those of different groups do not.
_GROUPS = {
    _SKILLS: (
        "How can I improve my {}?|How do I get better at {}?|What should I do to improve my {}?"
        "|What is the best way to get better at {}?",
        "How do I start learning {}?|Where should a beginner start with {}?"
        "|What are the first steps in learning {}?",
        "Is {} hard to learn?|How difficult is it to learn {}?|Is learning {} difficult?",
        "Why am I not good at {}?|Why can I not master {}?",
    ),
    _PLACES: (
        "What should I see in {}?|What are the best places to visit in {}?"
        "|Which sights in {} are worth a visit?",
        "When should I visit {}?|What is the best time to go to {}?|Which season is best for {}?",
        "How can I spend {n} days in {}?|What can I do in {} in {n} days?",
        "Is {} expensive to live in?|How high is the cost of living in {}?",
    ),
    _THINGS: (
        "Which {} should I buy?|What is the best {} to buy?|Can you recommend a good {}?",
        "How do I fix my {}?|How can I repair my {}?|What is the best way to repair my {}?",
        "Where can I sell my old {}?|How do I find a buyer for my used {}?",
    ),
}


def main() -> None:
    rng = random.Random(0)
    rows: dict[str, list[str]] = {"train": [], "valid": [], "test": []}
    for listing, texts in _GROUPS.items():
        topics, groups = " ".join(listing.split()).split(", "), [text.split("|") for text in texts]
        for position, topic in enumerate(topics):
            # A topic belongs to one split, so the held-out ones must be copied.
            split = {8: "valid", 9: "test"}.get(position % 10, "train")
            near = topics[position - 1] if position % 10 in range(1, 8) else topics[position - 10]
            for group in groups:
                days = rng.randint(2, 30)
                for _ in range(2):
                    first, second = (p.format(topic, n=days) for p in rng.sample(group, 2))
                    rows[split].append(f"{first}\t{second}\tP")
                other = rng.choice(rng.choice([g for g in groups if g is not group]))
                wrong = rng.choice([(other, topic), (rng.choice(group), near)])
                rows[split].append(f"{first}\t{wrong[0].format(wrong[1], n=days)}\tNP")
    for split, lines in rows.items():
        path = Path(__file__).parents[1] / "paraphrase_rl" / "assets" / "sample" / f"{split}.tsv"
        path.write_text("\n".join(["sentence1\tsentence2\tlabel", *dict.fromkeys(lines), ""]))


if __name__ == "__main__":
    main()
