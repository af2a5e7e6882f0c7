"""The Processing algorithm that stands for a declaration."""

from __future__ import annotations

import html
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
)
from qgis.PyQt.QtGui import QIcon

from ...plugin.desktop.about import icon_path, version
from ...plugin.desktop.runtime.launch import require_libraries, run_in_worker, thread_count, warm_up
from ...plugin.settlementlab.protocol.errors import Refusal
from ...plugin.settlementlab.protocol.messages import JobMessage
from ...plugin.settlementlab.protocol.text import language, tr
from ...plugin.settlementlab.tools.parameters import FieldNames, Layer
from ...plugin.settlementlab.tools.settings import Limit
from .declaration import Declaration
from .definitions import define, read
from .delivery import Delivery
from .destinations import plan_destinations
from .outputs import Destination
from .run import Run
from .sources import open_layers


def split_tags(tags: str) -> list[str]:
    return [tag.strip() for tag in tags.replace("，", ",").split(",")]


class DeclaredAlgorithm(QgsProcessingAlgorithm):
    """How a declaration shows in the toolbox. A subclass says in `perform` what a run does."""

    def __init__(self, declaration: Declaration) -> None:
        super().__init__()
        self.declaration = declaration

    def createInstance(self) -> DeclaredAlgorithm:
        return type(self)(self.declaration)

    def name(self) -> str:
        return self.declaration.settings.id()

    def displayName(self) -> str:
        return tr(self.declaration.settings.title)

    def group(self) -> str:
        return self.declaration.group.title

    def groupId(self) -> str:
        return self.declaration.group.value

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return icon_path(self.groupId())

    def tags(self) -> list[str]:
        return split_tags(self.declaration.tags)

    def shortDescription(self) -> str:
        return tr(self.declaration.settings.summary)

    def shortHelpString(self) -> str:
        declaration = self.declaration
        parts = {
            tr("When to use it"): declaration.when,
            tr("How to read the result"): declaration.reading,
        }
        if declaration.settings.limit:
            parts[tr("Limit")] = self.limit_text(declaration.settings.limit)
        lines = [html.escape(self.shortDescription(), quote=False)]
        for title, text in parts.items():
            lines += [f"<b>{title}</b>", html.escape(text, quote=False)]
        return "\n".join(lines)

    def limit_text(self, limit: Limit) -> str:
        if not any(isinstance(part, FieldNames) for part in self.declaration.parameters):
            return tr("Up to {rows:,} features.", rows=limit.rows)
        return tr(
            "Up to {rows:,} features and {fields} chosen fields.",
            rows=limit.rows,
            fields=limit.fields,
        )

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        for parameter in self.declaration.parameters:
            self.addParameter(define(parameter))
        for output in self.declaration.outputs:
            if isinstance(output, Destination):
                definition = output.define()
                definition.setHelp(output.help)
                self.addParameter(definition)
            else:
                self.addOutput(output.define())

    def processAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> dict[str, Any]:
        feedback = feedback or QgsProcessingFeedback()
        try:
            return self.perform(Run(self.declaration, self, parameters, context, feedback))
        except Refusal as refusal:
            message = str(refusal)
        # Raised outside the handler, or QGIS would show the cause's traceback with the message.
        raise QgsProcessingException(message)

    def perform(self, run: Run) -> dict[str, Any]:
        raise NotImplementedError


class WorkerAlgorithm(DeclaredAlgorithm):
    """Reads the layers, runs the algorithm in the worker, and writes its reply."""

    # QGIS makes a new instance for each run, and calls it before, for and after the work.
    _opened: dict[str, Any]
    _delivery: Delivery | None = None

    def createCustomParametersWidget(self, parent: Any = None) -> None:
        """QGIS asks this as it opens the dialog. The worker loads while the user fills it in."""
        warm_up(self.name(), rehearse=True)

    def prepareAlgorithm(
        self,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback | None,
    ) -> bool:
        """Opens the layers, and has QGIS meet each CRS, on its main thread.

        Two threads that open one GeoPackage at once can deadlock QGIS. A CRS that it first meets
        in a background thread loses its definition when that thread ends.
        """
        QgsCoordinateReferenceSystem(self.declaration.settings.crs)
        run = Run(self.declaration, self, parameters, context, feedback or QgsProcessingFeedback())
        self._opened = {
            parameter.name: open_layers(parameter, run)
            for parameter in self.declaration.parameters
            if isinstance(parameter, Layer)
        }
        return True

    def perform(self, run: Run) -> dict[str, Any]:
        run.opened, self._opened = self._opened, {}
        environment, threads = require_libraries(), thread_count(run.context.maximumThreads())
        warm_up(self.name(), threads)
        places = plan_destinations(self, run.parameters, run.context)
        parameters = self.declaration.parameters
        # In a model's log, nothing else says which step has begun.
        run.feedback.pushCommandInfo(self.displayName())
        run.feedback.setProgressText(tr("Reading the layers"))
        values = {parameter.keyword: read(parameter, run) for parameter in parameters}
        job: JobMessage = {
            "algorithm": self.name(),
            "locale": language(),
            "threads": threads,
            "values": values,
            "destinations": {name: place.extension for name, place in places.items()},
            "versions": {"Settlement Lab": version(), "QGIS": Qgis.version()},
        }
        run.feedback.setProgressText(tr("Analysing"))
        delivery = Delivery(run_in_worker(environment, job, run.feedback))
        run.feedback.setProgressText(tr("Writing the results"))
        delivery.write(run, places)
        run.feedback.setProgress(100)
        self._delivery = delivery
        return delivery.results

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        delivery, self._delivery = self._delivery, None
        if delivery is None:
            return {}
        delivery.style(context, feedback or QgsProcessingFeedback())
        return delivery.results
