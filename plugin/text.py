"""Translation of the text that users see, the same call in QGIS and in the worker."""

from collections.abc import Callable, Iterable
from pathlib import Path

CATALOGUES = Path(__file__).parents[1] / "resources" / "i18n"

_lookup: Callable[[str], str] = str


def use_catalogue(lookup: Callable[[str], str]) -> None:
    global _lookup
    _lookup = lookup


def tr(template: str, /, **values: object) -> str:
    """Translate a literal template, then fill in its {named} places."""
    translated = _lookup(template)
    return translated.format(**values) if values else translated


def listed(items: Iterable[str]) -> str:
    """Names in a row, with the language's own mark between them."""
    return tr(", ").join(items)
