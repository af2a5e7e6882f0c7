"""The names that fields get in an output. File formats compare them without regard to case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from ..protocol.shapefile import shortened
from .fields import Field


@dataclass(frozen=True)
class Names:
    inputs: dict[str, str]
    results: dict[Field, str]
    aliases: dict[Field, str]
    changed: dict[str, str]
    """The full name and the name in the file, where the format forced a change."""

    def of(self, field: Field | str) -> str:
        if isinstance(field, str):
            return self.inputs[field]
        by_name = {known.name: name for known, name in self.results.items()}
        return self.results.get(field) or by_name.get(field.name) or self.inputs[field.name]


def name_fields(
    existing: Mapping[str, str], fields: Sequence[Field], *, prefix: str, shapefile: bool
) -> Names:
    """`existing` maps the input's field names to their aliases."""
    taken = {name.casefold() for name in existing}
    bases = distinct([prefix + field.name for field in fields])
    run = next(n for n in count(1) if not any(_numbered(b, n).casefold() in taken for b in bases))
    wanted = [*existing, *(_numbered(base, run) for base in bases)]

    if shapefile:
        final = _distinct(wanted, shortened, first=lambda name: shortened(name) == name)
    else:
        final = _distinct(wanted, lambda name, n: _numbered(name, n + 1))

    # A GeoPackage refuses two fields with one alias.
    mark = f"{prefix.strip('_ ')} {run if run > 1 else ''}".strip()
    old = [alias for alias in existing.values() if alias]
    aliases = [
        f"{field.alias} ({mark})" if run > 1 or (mark and field.alias in old) else field.alias
        for field in fields
    ]
    aliases = _distinct([*old, *aliases], lambda a, n: f"{a} ({n + 1})" if n else a)[len(old) :]
    return Names(
        inputs=dict(zip(existing, final, strict=False)),
        results=dict(zip(fields, final[len(existing) :], strict=True)),
        aliases=dict(zip(fields, aliases, strict=True)),
        changed={full: name for full, name in zip(wanted, final, strict=True) if full != name},
    )


def distinct(names: Sequence[str]) -> list[str]:
    return _distinct(names, lambda name, n: name + "_" * n)


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if number > 1 else name


def _distinct(
    names: Sequence[str],
    variant: Callable[[str, int], str],
    first: Callable[[str], bool] = lambda name: True,
) -> list[str]:
    """Each name's first free variant. Names for which `first` holds choose before the others."""
    taken: set[str] = set()
    chosen = list(names)
    for index in sorted(range(len(names)), key=lambda index: not first(names[index])):
        variants: Iterator[str] = (variant(names[index], attempt) for attempt in count())
        chosen[index] = next(name for name in variants if name.casefold() not in taken)
        taken.add(chosen[index].casefold())
    return chosen
