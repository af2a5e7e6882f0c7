"""Describes a workflow in Python and saves it as a .model3 file."""

import textwrap
from dataclasses import dataclass

from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

from settlement_lab.processing_providers.framework.definitions import define

Wire = QgsProcessingModelChildParameterSource


def expression(text):
    """A value worked out at run time. An input called PRESET is @PRESET."""
    return Wire.fromExpression(text)


@dataclass(frozen=True)
class Step:
    id: str

    def __getitem__(self, output):
        return Wire.fromChildOutput(self.id, output)


class Builder:
    def __init__(self, title, *, summary, help, tags):
        self.model = QgsProcessingModelAlgorithm(title, "Settlement Lab")
        self._help = {"SHORT_DESCRIPTION": summary, "ALG_DESC": help, "TAGS": tags}
        self._inputs, self._outputs = [], []

    def input(self, name, parameter):
        """Takes any kind of setting, and returns what to wire into steps."""
        parameter = parameter.but(name)
        definition = define(parameter)
        box = QgsProcessingModelParameter(parameter.name)
        box.setPosition(QPointF(130, 60 + 70 * len(self._inputs)))
        self.model.addModelParameter(definition, box)
        self._inputs.append(parameter.name)
        self._help[parameter.name] = parameter.help
        return Wire.fromModelParameter(parameter.name)

    def input_of(self, settings, name):
        """An input that is one of an algorithm's settings, with its label and help."""
        return self.input(name, getattr(settings, name.lower()))

    def step(self, id, algorithm, *, after=None, **parameters):
        """A parameter is a wire, a list of wires, or a plain value."""
        child = QgsProcessingModelChildAlgorithm(
            algorithm if ":" in algorithm else f"settlementlab:{algorithm}"
        )
        child.setChildId(id)
        child.setDescription(textwrap.shorten(child.algorithm().displayName(), 60))
        place = len(self.model.childAlgorithms())
        child.setPosition(QPointF(480 + 60 * (place % 2), 80 + 150 * place))
        for name, value in parameters.items():
            if child.algorithm().parameterDefinition(name) is None:
                raise ValueError(f"{algorithm} has no parameter {name}")
            wires = value if isinstance(value, list) and isinstance(value[0], Wire) else [value]
            child.addParameterSources(
                name,
                [wire if isinstance(wire, Wire) else Wire.fromStaticValue(wire) for wire in wires],
            )
        if after:
            child.setDependencies([QgsProcessingModelChildDependency(after.id)])
        self.model.addChildAlgorithm(child)
        return Step(id)

    def output(self, name, label, step, source="OUTPUT"):
        """Makes a step's destination one of the model's. Declare the top layer first."""
        child = self.model.childAlgorithm(step.id)
        output = QgsProcessingModelOutput(label, label)
        output.setChildId(step.id)
        output.setChildOutputName(source)
        if source == "OUTPUT":
            output.setDefaultValue("TEMPORARY_OUTPUT")
        outputs = child.modelOutputs()
        output.setPosition(child.position() + QPointF(330, 45 * len(outputs)))
        child.setModelOutputs({**outputs, label: output})
        self._outputs.append(f"{step.id}:{source}")
        # QGIS names an output after its label; the provider gives it this name instead.
        self._help[f"NAME {step.id}:{source}"] = name

    def save(self, path):
        self.model.setHelpContent(self._help)
        self.model.setParameterOrder(self._inputs)
        self.model.setOutputOrder(self._outputs)
        self.model.setOutputGroup(self.model.name())
        self.model.updateDestinationParameters()
        valid, problems = self.model.validate()
        if not valid:
            raise ValueError(problems)
        if not self.model.toFile(str(path)):
            raise OSError(path)
