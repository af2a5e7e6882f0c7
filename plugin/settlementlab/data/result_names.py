"""Recognises earlier results by their documented names, in a layer that has no run record.

A name may carry the run's prefix and numeric suffix, and a shapefile cuts it short.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ..protocol.shapefile import shortened


@dataclass(frozen=True)
class EarlierRun:
    names: Collection[str]
    """All the fields of the layer."""
    prefix: str = ""
    suffix: str = ""

    def field(self, result: str) -> str | None:
        """The name under which the layer holds this result of the run."""
        full = (self.prefix + result + self.suffix).lower()
        short = shortened(full)
        by_lower = {name.lower(): name for name in self.names}
        return by_lower.get(full) or by_lower.get(short)

    def is_ambiguous(self, result: str) -> bool:
        """Whether its name was cut short, and so was another's to the same letters."""
        name = self.field(result) or ""
        cut = len(name) < len(self.prefix + result + self.suffix)
        return cut and any(other.startswith(f"{name[:-2]}~") for other in self.names)

    def shap_fields(self) -> dict[str, str]:
        """Each per-predictor SHAP field, with the name of its predictor."""
        pattern = re.compile(f"{re.escape(self.prefix)}shap_(.+?)(?:{self.suffix})?", re.IGNORECASE)
        others = self.field("shap_base"), self.field("shap_location")
        matches = (pattern.fullmatch(name) for name in self.names if name not in others)
        return {match[0]: match[1] for match in matches if match}


def runs_with(result: str, names: Collection[str]) -> list[EarlierRun]:
    """The runs that wrote `result`, in the order of their fields."""
    runs = []
    for name in names:
        start = name.lower().rfind(result[:4])
        numbered = re.search(r"_\d*$", name)
        run = EarlierRun(names, name[: max(start, 0)], numbered[0] if numbered else "")
        if start >= 0 and run.field(result) == name:
            runs.append(run)
    return runs


def shap_runs(names: Collection[str]) -> list[EarlierRun]:
    """Plain `shap_` fields count as a run even where `shap_base` has been deleted."""
    runs = runs_with("shap_base", names) or [EarlierRun(names)]
    return [run for run in runs if run.shap_fields()]
