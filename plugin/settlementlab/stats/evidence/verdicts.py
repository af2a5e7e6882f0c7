"""What the evidence test gives back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Bools, Floats

Verdict = Literal["supported", "regional", "no_sign"]
Form = Literal["rising", "falling", "curved", "by_category", "by_place", "joint", "none"]


@dataclass(frozen=True)
class Evidence:
    """Each sequence has an entry for each predictor, in the order given."""

    verdicts: tuple[Verdict, ...]
    p: Floats
    """The share of the look-alikes that go with the outcome at least as well."""
    forms: tuple[Form, ...]
    """The kind of link that stands out most."""
    direction: Floats
    """1 or -1 where a supported link is mainly one slope for the whole area; otherwise 0."""
    varying_p: Floats
    """The same share for a slope that changes over the map. NaN without a map."""
    varying: Bools
    """Supported, and with a slope that is shown to change over the map."""
    smoothness: Floats
    """The share of a predictor's variation that is a pattern on the map."""
    overlaps: tuple[int | None, ...]
    """For a predictor that is not supported, a supported one that it largely repeats."""
    places: int
    """How many places the test used."""
    patches: dict[int, int]
    """For a predictor that is given by township or county, how many of those it was tested on."""
    mapped: bool
    """Whether they had coordinates. If not, the look-alikes were plain shuffles."""

    @property
    def supported(self) -> Bools:
        return np.array([verdict == "supported" for verdict in self.verdicts], dtype=bool)
