"""A fitted model as the JSON values, arrays and bytes of a model file, and back.

A model is a dataclass, whose fields may hold further dataclasses, and lists and dicts of them. A
field with a default may be absent from an older file. A class whose layout has changed has a static
method `upgrade(state)`. One that wraps a library's object has its own `to_state` and `from_state`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

_MISFITS = (AttributeError, IndexError, KeyError, TypeError, ValueError)


class DamagedState(Exception):
    """The content of a model file does not make the model that it names."""


def to_state(value: Any) -> Any:
    if hasattr(value, "to_state"):
        return value.to_state()
    if is_dataclass(value):
        return {_key(part.name): to_state(getattr(value, part.name)) for part in fields(value)}
    if isinstance(value, Mapping):
        return {key: to_state(item) for key, item in value.items()}
    return [to_state(item) for item in value] if isinstance(value, list | tuple) else value


def from_state(kind: type[T], state: Any) -> T:
    """The classes come from `kind` and its annotations, never from the file."""
    try:
        return cast(T, _build(kind, state))
    except _MISFITS as error:
        raise DamagedState from error


def _build(kind: Any, state: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if state is None and NoneType in inner else _first_that_fits(inner, state)
    if origin in (list, Sequence):
        return [_build(inner[0], item) for item in state]
    if origin in (dict, Mapping):
        return {key: _build(inner[1], item) for key, item in state.items()}
    if hasattr(kind, "upgrade"):
        state = kind.upgrade(state)
    if hasattr(kind, "from_state"):
        return kind.from_state(state)
    if isinstance(kind, type) and is_dataclass(kind):
        parts = {_key(name): (name, hint) for name, hint in get_type_hints(kind).items()}
        return kind(**{parts[key][0]: _build(parts[key][1], item) for key, item in state.items()})
    return state


def _first_that_fits(kinds: Sequence[Any], state: Any) -> Any:
    for kind in kinds:
        try:
            if kind is not NoneType:
                return _build(kind, state)
        except _MISFITS:
            continue
    raise ValueError(f"The state is none of {kinds}")


def _key(field: str) -> str:
    """A trailing underscore only keeps a field's name from being a keyword of Python."""
    return field.removesuffix("_")
