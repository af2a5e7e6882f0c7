"""The fields to zone by: which are SHAP fields, what to call them, and the user's themes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...data.table import Table
from ...protocol.errors import Refusal
from ...protocol.result_names import shap_predictors
from ...protocol.text import listed, tr
from ...stats.arrays import Bools, Floats


@dataclass(frozen=True)
class ZoneFields:
    names: list[str]
    is_shap: Bools
    predictors: list[str]
    """For a SHAP field the name of its predictor, and for any other its own."""
    titles: list[str]

    @classmethod
    def of(cls, names: Sequence[str], aliases: Mapping[str, str]) -> "ZoneFields":
        predictor_of = shap_predictors(aliases)
        is_shap = np.array([name in predictor_of or "shap_" in name.lower() for name in names])
        predictors = [predictor_of.get(name, name) for name in names]
        titles = [aliases[name] or name for name in names]
        if is_shap.all():
            titles = [
                aliases[predictor] or predictor if predictor in aliases else title
                for predictor, title in zip(predictors, titles, strict=True)
            ]
        return cls(list(names), is_shap, predictors, titles)

    @property
    def are_contributions(self) -> bool:
        return bool(self.is_shap.all())

    def predictor_values(self, table: Table, categorical: Sequence[str]) -> Floats:
        """What each SHAP field explains. NaN where the layer does not hold it as amounts."""
        absent = np.full(len(table), np.nan)
        held = table.aliases.keys() - {*self.names, *categorical}
        return np.column_stack(
            [table.parse(name).values if name in held else absent for name in self.predictors]
        )

    def themes(self, text: str) -> dict[str, list[int]]:
        """The columns of each theme, from lines such as `Land: slope, area`."""
        column_of = {
            name.casefold(): column
            for spellings in (self.titles, self.predictors, self.names)
            for column, name in enumerate(spellings)
        }
        themes: dict[str, list[int]] = {}
        for line in filter(str.strip, re.split(r"[\r\n;；]", text)):
            theme, *members = (part.strip() for part in re.split("[:：]", line, maxsplit=1))
            named = [name.strip() for name in re.split("[,，、]", "".join(members)) if name.strip()]
            if not theme or not named:
                raise Refusal(
                    tr(
                        "The theme “{line}” cannot be read. Write it like “Land: slope, area”.",
                        line=line.strip(),
                    )
                )
            for name in named:
                if name.casefold() not in column_of:
                    raise Refusal(
                        tr(
                            "The theme “{theme}” names “{field}”, which is not a field to zone "
                            "by. Choose among: {fields}.",
                            theme=theme,
                            field=name,
                            fields=listed(self.predictors),
                        )
                    )
            columns = [column_of[name.casefold()] for name in named]
            themes[theme] = sorted({*themes.get(theme, []), *columns})
        return themes
