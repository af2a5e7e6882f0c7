from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProcessingParameterDefinition, QgsProcessingParameterFile

from ..plugin.desktop.runtime.environment import Environment, State
from ..plugin.desktop.runtime.installer import DISK_MB, DOWNLOAD_MB, Installer, Sources
from ..plugin.settlementlab.protocol.text import tr
from .framework.algorithm import DeclaredAlgorithm
from .framework.declaration import Declaration, Group
from .framework.outputs import TextValue
from .framework.parameters import Flag, Parameter, Text
from .framework.run import Run


@dataclass(frozen=True)
class _Location(Parameter):
    folder: bool = False

    def define(self) -> QgsProcessingParameterDefinition:
        kinds = Qgis.ProcessingFileParameterBehavior
        kind = kinds.Folder if self.folder else kinds.File
        return QgsProcessingParameterFile(self.name, self.label, kind, optional=True)

    def read(self, run: Run) -> Path | None:
        path = run.algorithm.parameterAsFile(*run.arguments(self.name))
        return Path(path).absolute() if path else None


def declare() -> Declaration:
    return Declaration(
        name="setup",
        title=tr("Install libraries"),
        group=Group.START,
        summary=tr(
            "Installs the analysis libraries in a private folder: a download of about "
            "{download} MB, and {disk:,} MB on disk.",
            download=DOWNLOAD_MB,
            disk=DISK_MB,
        ),
        when=tr(
            "Once, before the first analysis, and again when an update of the plugin asks for it. "
            "It needs no administrator rights, uses QGIS's proxy settings, and leaves QGIS's own "
            "Python as it is."
        ),
        reading=tr(
            "It ends by trying each library. If it is cancelled or fails, run it again: that "
            "repairs what was left."
        ),
        tags=tr("install, set-up, libraries, dependencies, offline, mirror"),
        parameters=[
            Text(
                "MIRROR",
                tr("Package mirror"),
                tr("The address of a package index to use, where the usual one is slow or closed."),
            ),
            _Location(
                "WHEELS",
                tr("Folder of wheels"),
                tr("For a computer with no internet: the libraries, downloaded on another one."),
                folder=True,
            ),
            _Location(
                "PYTHON",
                tr("Python interpreter"),
                tr("Python 3.11 to 3.13 to build from, in place of QGIS's. It is not changed."),
            ),
            Flag(
                "REINSTALL",
                tr("Install afresh"),
                tr("Replaces the libraries even if they seem complete."),
            ),
        ],
        outputs=[TextValue("FOLDER", tr("Folder of the libraries"))],
    )


class Algorithm(DeclaredAlgorithm):
    def perform(self, run: Run) -> dict[str, Any]:
        given = {parameter.name: parameter.read(run) for parameter in self.declaration.parameters}
        environment = Environment.current()
        sources = Sources(given["PYTHON"], given["MIRROR"], given["WHEELS"], given["REINSTALL"])
        same_python = sources.python in (None, environment.base)
        if environment.state is not State.READY or sources.afresh or not same_python:
            Installer(environment, sources, run.feedback).install()
        run.feedback.pushInfo(tr("The libraries are ready."))
        return {"FOLDER": str(environment.folder)}
