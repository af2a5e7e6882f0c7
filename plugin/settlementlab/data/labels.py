"""Classes and codes as people type them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..stats.arrays import Ints, Objects
from .numbers import GAP_WORDS, NUMBER_GAP_WORDS, fold

Label = str | int | float


@dataclass(frozen=True)
class Labels:
    codes: Ints
    """The position in `levels` of each row's label, or -1 for a gap."""
    levels: tuple[Label, ...]
    """The user's own labels, sorted. Numbers stay numbers."""

    @property
    def names(self) -> list[str]:
        return [str(level) for level in self.levels]

    def decode(self, codes: Ints) -> Objects:
        """The labels for these codes, with None for -1."""
        return np.array([*self.levels, None], dtype=object)[codes]

    def take(self, rows: Ints) -> "Labels":
        """These rows, with only the levels that they use."""
        used = np.unique(self.codes[rows])
        return self.recode(tuple(self.levels[code] for code in used[used >= 0]), rows)

    def recode(self, levels: Sequence[Label], rows: Ints | slice = slice(None)) -> "Labels":
        """Codes against another list of levels. A label that is not in it becomes a gap."""
        position = {label_key(level): code for code, level in enumerate(levels)}
        mapping = np.array([*(position.get(label_key(own), -1) for own in self.levels), -1])
        return Labels(mapping[self.codes[rows]], tuple(levels))


def label_key(label: Label) -> str:
    """Equal for labels that mean the same: ` Core` and `core`, or `2`, `2.0` and the number 2."""
    text = fold(str(label))
    whole, point, fraction = text.partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and not fraction.strip("0") else text


def parse_labels(cells: Sequence[Label | None]) -> Labels:
    spellings = Counter(cell for cell in cells if cell is not None)
    keys = {spelling: label_key(spelling) for spelling in spellings}
    answers = set(keys.values()) - NUMBER_GAP_WORDS
    numeric = bool(answers) and all(_is_number(key) for key in answers)
    gaps = NUMBER_GAP_WORDS if numeric else GAP_WORDS

    # Each class goes by its commonest spelling.
    shown: dict[str, Label] = {}
    for spelling in sorted(spellings, key=lambda s: (-spellings[s], str(s))):
        if keys[spelling] not in gaps:
            shown.setdefault(
                keys[spelling], spelling.strip() if isinstance(spelling, str) else spelling
            )
    order = sorted(shown, key=lambda key: (float(key) if numeric else 0, key))
    position = {key: code for code, key in enumerate(order)}
    codes = [-1 if cell is None else position.get(keys[cell], -1) for cell in cells]
    return Labels(np.array(codes, dtype=np.int64), tuple(shown[key] for key in order))


def _is_number(key: str) -> bool:
    return key.removeprefix("-").replace(".", "", 1).isdecimal()
