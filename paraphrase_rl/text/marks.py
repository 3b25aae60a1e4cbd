"""The ids that frame a sequence. Each codec has its own."""

from typing import NamedTuple


class Marks(NamedTuple):
    pad: int
    start: int  # What the decoder reads first.
    end: int
    first: int | None = None  # A token that must open every output, as BART's <s> does.
    unknown: int | None = None  # A token that no search may output.

    @property
    def lead(self) -> int:
        """The position of an output's first word."""
        return int(self.first is not None)
