"""The kinds of plain parameter. Each defines itself for QGIS and reads its value for the worker."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import (
    Qgis,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.text import tr
from .run import Run

P = TypeVar("P", bound="Parameter")


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str

    def define(self) -> QgsProcessingParameterDefinition:
        raise NotImplementedError

    def read(self, run: Run) -> Any:
        """JSON values, arrays and bytes."""
        raise NotImplementedError

    def show(self, value: Any) -> str:
        """The value as the report's settings give it."""
        if isinstance(value, list):
            return "; ".join(self.show(item) for item in value)
        return "" if value is None else str(value)

    @property
    def is_advanced(self) -> bool:
        return bool(getattr(self, "advanced", False))


def advanced(parameter: P) -> P:
    return replace(parameter, advanced=True)  # type: ignore[call-arg]


@dataclass(frozen=True)
class Number(Parameter):
    """With no default it is optional, and the worker gets None."""

    default: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        kinds = Qgis.ProcessingNumberParameterType
        kind = kinds.Integer if isinstance(self, Integer) else kinds.Double
        definition = QgsProcessingParameterNumber(
            self.name, self.label, kind, self.default, self.default is None
        )
        if self.minimum is not None:
            definition.setMinimum(self.minimum)
        if self.maximum is not None:
            definition.setMaximum(self.maximum)
        return definition

    def read(self, run: Run) -> float | None:
        if not run.is_given(self.name):
            return self.default
        value = float(run.algorithm.parameterAsDouble(*run.arguments(self.name)))
        if value - value != 0:
            raise Refusal(tr("“{label}” must be an ordinary number.", label=self.label))
        return value

    def show(self, value: Any) -> str:
        return "" if value is None else f"{value:.12g}"


@dataclass(frozen=True)
class Integer(Number):
    def read(self, run: Run) -> int | None:
        value = super().read(run)
        return None if value is None else round(value)


@dataclass(frozen=True)
class Flag(Parameter):
    default: bool = False
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterBoolean(self.name, self.label, self.default)

    def read(self, run: Run) -> bool:
        return bool(run.algorithm.parameterAsBoolean(*run.arguments(self.name)))

    def show(self, value: Any) -> str:
        return tr("yes") if value else tr("no")


@dataclass(frozen=True)
class Choice(Parameter):
    """`options` maps the key that the worker gets to its label. The first is the default."""

    options: Mapping[str, str]
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        labels = list(self.options.values())
        return QgsProcessingParameterEnum(self.name, self.label, labels, defaultValue=0)

    def read(self, run: Run) -> str:
        return list(self.options)[run.algorithm.parameterAsEnum(*run.arguments(self.name))]

    def show(self, value: Any) -> str:
        return f"{list(self.options).index(value)}: {self.options[value]}"


@dataclass(frozen=True)
class Choices(Parameter):
    """Several of `options`, as a list of keys. Without `default`, all are chosen."""

    options: Mapping[str, str]
    default: Sequence[str] = ()
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        chosen = [list(self.options).index(key) for key in self.default or self.options]
        labels = list(self.options.values())
        return QgsProcessingParameterEnum(self.name, self.label, labels, True, chosen)

    def read(self, run: Run) -> list[str]:
        chosen = run.algorithm.parameterAsEnums(*run.arguments(self.name))
        return [key for index, key in enumerate(self.options) if index in chosen]

    def show(self, value: Any) -> str:
        return "; ".join(self.options[key] for key in value)


@dataclass(frozen=True)
class Text(Parameter):
    default: str = ""
    lines: bool = False
    advanced: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        default = self.default or None
        return QgsProcessingParameterString(self.name, self.label, default, self.lines, True)

    def read(self, run: Run) -> str:
        return str(run.algorithm.parameterAsString(*run.arguments(self.name))).strip()


@dataclass(frozen=True)
class File(Parameter):
    """The worker gets the file's name and content, never its path."""

    file_filter: str = ""

    def define(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFile(self.name, self.label, fileFilter=self.file_filter)

    def read(self, run: Run) -> dict[str, Any]:
        path = Path(run.algorithm.parameterAsFile(*run.arguments(self.name)))
        try:
            return {"name": path.name, "content": path.read_bytes()}
        except OSError as error:
            raise Refusal(
                tr("Could not read {path} ({error}).", path=path, error=error.strerror)
            ) from error

    def show(self, value: Any) -> str:
        return str(value["name"])
