"""The kind of parameter that names an elevation model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import QgsProcessingParameterDefinition, QgsProcessingParameterRasterLayer

from ...plugin.desktop.layers.terrain import sample_terrain
from ...plugin.settlementlab.protocol.errors import Refusal
from .parameters import Number, Parameter
from .run import Run


@dataclass(frozen=True)
class ElevationModel(Parameter):
    """Optional. The worker gets the terrain at each feature of INPUT, never the raster."""

    window: Number

    def define(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterLayer(self.name, self.label, optional=True)

    def read(self, run: Run) -> dict[str, Any] | None:
        layer = run.algorithm.parameterAsRasterLayer(*run.arguments(self.name))
        if layer is None:
            if not run.parameters.get(self.name):
                return None
            raise Refusal(run.algorithm.invalidRasterError(run.parameters, self.name))
        context, window = run.context.transformContext(), self.window.read(run) or 0
        terrain = sample_terrain(layer, run.layers["INPUT"], window, context, run.feedback)
        run.stop_if_cancelled()
        return {"name": layer.name(), "terrain": terrain}

    def show(self, value: Any) -> str:
        return str(value["name"]) if value else ""
