"""Zone profiles as sentences and as a table."""

from dataclasses import dataclass

import numpy as np

from ...data.fields import Field
from ...protocol.text import listed, tr
from ...report.formatting import number, percent
from .profiles import Profiles


@dataclass(frozen=True)
class ZoneTable:
    profiles: Profiles
    names: list[str]
    titles: list[str]
    outcome_name: str
    overall_outcome: float

    @property
    def zones(self) -> range:
        return range(len(self.profiles.counts))

    def label(self, zone: int) -> str:
        return tr("Zone {number}", number=zone + 1)

    def legend(self, zone: int) -> str:
        """The label, with the leading driver and, for a contribution, its sign."""
        if not self.profiles.drivers[zone]:
            return self.label(zone)
        column = self.profiles.drivers[zone][0]
        label, driver = self.label(zone), self._driver(zone, column)
        if self.profiles.are_contributions:
            label += " (+)" if self.profiles.scores[zone, column] > 0 else " (−)"
        return f"{label}: {driver}"

    def drivers(self, zone: int, sign: int = 0) -> str:
        """The leading drivers, or those of one sign."""
        scores = self.profiles.scores[zone]
        chosen = [column for column in self.profiles.drivers[zone] if scores[column] * sign >= 0]
        return listed(f"{self._driver(zone, c)} ({_signed(scores[c])})" for c in chosen)

    def _driver(self, zone: int, column: int) -> str:
        title, level = self.titles[column], self.profiles.levels[zone, column]
        if level == 0:
            return f"“{title}”"
        return tr("high “{field}”", field=title) if level > 0 else tr("low “{field}”", field=title)

    def in_words(self, zone: int) -> str:
        profiles = self.profiles
        share = profiles.area_shares[zone]
        sentences = [
            tr(
                "It holds {count:,} of {total:,} villages, on {share} of the area.",
                count=profiles.counts[zone],
                total=profiles.counts.sum(),
                share=percent(share, 0 if share >= 0.01 else 2),
            )
        ]
        if np.isfinite(profiles.outcome[zone]):
            sentences.append(
                tr(
                    "{outcome} averages {mean} here, against {overall} overall.",
                    outcome=self.outcome_name,
                    mean=number(profiles.outcome[zone]),
                    overall=number(self.overall_outcome),
                )
            )
        sentences += self._driver_sentences(zone)
        if profiles.themes:
            theme = max(profiles.themes, key=lambda name: abs(profiles.themes[name][zone]))
            total = _signed(profiles.themes[theme][zone])
            sentences.append(
                tr("The leading theme is {theme} ({total}).", theme=theme, total=total)
            )
        return " ".join(sentences)

    def _driver_sentences(self, zone: int) -> list[str]:
        if not self.profiles.drivers[zone]:
            return [tr("No field sets it clearly apart.")]
        if not self.profiles.are_contributions:
            return [tr("It stands out for {fields}.", fields=self.drivers(zone))]
        up, down = self.drivers(zone, 1), self.drivers(zone, -1)
        higher = tr("A higher outcome here goes with {fields}.", fields=up)
        lower = tr("A lower outcome here goes with {fields}.", fields=down)
        return [text for text, fields in ((higher, up), (lower, down)) if fields]

    def columns(self) -> dict[str, Field]:
        profiles, zones = self.profiles, self.zones
        fields = [
            Field("zone", tr("Zone"), np.array(zones) + 1),
            Field("label", tr("Name"), [self.label(zone) for zone in zones]),
            Field("profile", tr("Profile"), [self.in_words(zone) for zone in zones]),
            Field("count", tr("Villages"), profiles.counts),
            Field("area_km2", tr("Area (km²)"), profiles.areas / 1e6),
            Field("area_share", tr("Share of the area (0 to 1)"), profiles.area_shares),
            Field("outcome", tr("Mean outcome"), profiles.outcome),
            Field("drivers", tr("Leading drivers"), [self.drivers(zone) for zone in zones]),
        ]
        for theme, totals in profiles.themes.items():
            fields.append(Field(f"theme_{theme}", tr("Theme: {theme}", theme=theme), totals))
        for name, means in zip(self.names, profiles.means.T, strict=True):
            fields.append(Field(f"mean_{name}", tr("Mean {field}", field=name), means))
        return {field.name: field for field in fields}


def _signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value, 2)
