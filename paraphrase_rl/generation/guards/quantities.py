"""A quantity keeps its value, sign, unit and currency, however it is spelled."""

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.reading import Kind, Reading

_SPELLINGS = (
    "$ dollar usd buck, € euro eur, £ pound gbp lb quid, ¥ yen jpy yuan, ₹ rupee rs inr, ¢ cent, "
    "% percent pct, ° degree, celsius centigrade c, fahrenheit f, am morning, "
    "pm afternoon evening tonight, second sec, minute min, hour hr h, day, night, week, month, "
    "year yr, kg kilo kilogram, g gram, mg milligram, oz ounce, ton tonne, km kilometer kilometre, "
    "m meter metre, cm centimeter centimetre, mm millimeter millimetre, mile mph, ft foot feet, "
    "inch inches, yard, l liter litre, ml milliliter millilitre, gallon, cup, tsp teaspoon, "
    "tbsp tablespoon, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, volt, watt, calorie"
)
_UNITS = {
    form: group.split()[0]
    for group in _SPELLINGS.split(",")
    for word in group.split()
    for form in ((word, word + "s") if len(word) > 1 else (word,))
}
_CURRENCIES = english.words("$ € £ ¥ ₹ rs usd eur gbp inr")
_BEFORE_A_UNIT = english.words("more extra full whole business square per in the this o'clock usa")
_IMPLIED = frozenset({"year"})  # "She is 15" says "years old".
# Words that may stand for a number, but need no number to stand for them.
_HINTS = {
    **dict.fromkeys("a an one first once single".split(), "1"),
    **dict.fromkeys("second both couple pair twice double".split(), "2"),
    **dict.fromkeys(("noon", "midnight"), "12"),
    **{"triple": "3", "decade": "10", "half": "50", "century": "100", "no": "0"},
}


def _units_of(reading: Reading, i: int) -> set[str]:
    units = {_UNITS[reading.at(i - 1)]} if reading.at(i - 1) in _CURRENCIES else set()
    for j in range(i + 1, i + 5):
        word = reading.at(j)
        if word in _CURRENCIES and reading.at(j + 1)[-1:].isdigit():
            break
        if (reading.at(j - 1), word) == ("per", "cent"):
            units.add("%")
        elif word in _UNITS:
            late = word == "night" and reading.at(j - 1) == "at"
            if reading.at(j - 1) not in ("in", "the", "this") or _UNITS[word] in ("am", "pm"):
                units.add("pm" if late else _UNITS[word])
        elif word not in _BEFORE_A_UNIT and (word, reading.at(j + 1)) != ("at", "night"):
            break
    return units


def _measures(reading: Reading, i: int) -> bool:
    """Whether "one" is a number, as in "one hour" and unlike in "one day, he left"."""
    return reading.at(i + 1) in _UNITS and reading.at(i + 1) not in ("day", "night", "morning")


class Quantities:
    def __init__(self, reading: Reading) -> None:
        self.units: dict[str, set[str]] = {}  # For each value.
        for i, token in enumerate(reading.tokens):
            if token.kind is Kind.NUMBER or (token.word == "one" and _measures(reading, i)):
                value = _HINTS.get(token.word, token.word)
                self.units.setdefault(value, set()).update(_units_of(reading, i))
        self._words = reading.word_set

    def _has_values_of(self, other: "Quantities") -> bool:
        missing = other.units.keys() - self.units.keys()
        return not missing or missing <= {_HINTS.get(word) for word in self._words}

    def _has_units_of(self, other: "Quantities") -> bool:
        """A unit may stand apart from its number ("5 to 10 kg"), but no other may replace it."""
        if not any(other.units.values()):
            return True
        named = {_UNITS[word] for word in self._words if word in _UNITS}.union(*self.units.values())
        if not named.isdisjoint(("celsius", "fahrenheit")):
            named.add("°")
        for value, units in other.units.items():
            own = self.units.get(value)
            if not (units if own else units - _IMPLIED) <= named:
                return False
            if own and units and own.isdisjoint(units):
                return False
        return True

    def objection(self, candidate: "Quantities") -> str | None:
        if not (self._has_values_of(candidate) and candidate._has_values_of(self)):
            return "changed a number"
        if not (self._has_units_of(candidate) and candidate._has_units_of(self)):
            return "changed a unit"
        return None


def is_unit(word: str) -> bool:
    return word in _UNITS
