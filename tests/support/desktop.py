"""Runs functions inside QGIS's real window, in a profile of their own."""

import faulthandler
import importlib
import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

from . import ROOT

_PATIENCE = 150  # Seconds for one function, in case a dialog waits for an answer.
# Nothing here should ask for news, fonts or updates.
_SETTINGS = """[PythonPlugins]
settlement_lab=true
processing=true
[core]
httpsfeedqgisorg\\disabled=true
NewsFeed\\httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[plugin-manager]
automatically-check-for-updates=false
"""
_SCRIPT = """import sys
sys.path.insert(0, {tests!r})
from qgis.PyQt.QtCore import QTimer
from support.desktop import perform
QTimer.singleShot(0, lambda: perform({module!r}, {names!r}, {folder!r}))
"""


def in_desktop(module, names, folder, language="en", theme="default"):
    """Calls each named function of the module with `folder`. Gives their values, by name.

    The value of one that fails is its traceback. The window is off screen unless QT_QPA_PLATFORM
    says otherwise.
    """
    home = folder / f"qgis-{language}"
    profile = home / "profiles" / "default"
    (profile / "python" / "plugins").mkdir(parents=True)
    (profile / "python" / "plugins" / "settlement_lab").symlink_to(ROOT)
    (profile / "QGIS").mkdir()
    (profile / "QGIS" / "QGIS3.ini").write_text(f"{_SETTINGS}[UI]\nUITheme={theme}\n")
    script, given = home / "script.py", {"module": module, "names": names, "folder": str(folder)}
    script.write_text(_SCRIPT.format(tests=str(ROOT / "tests"), **given))
    options = ["--noversioncheck", "--nologo", "--lang", language, "--profiles-path", home]
    command = [ROOT / "scripts" / "env", "qgis", "env", f"QGIS_CUSTOM_CONFIG_PATH={home}", "qgis"]
    # QGIS wants this variable to exist, even off screen.
    variables = {"DISPLAY": "", **os.environ}
    subprocess.run([*command, *options, "--code", script], env=variables, check=True)
    return json.loads((folder / "desktop.json").read_text())


def perform(module, names, folder):
    from qgis.core import QgsProject
    from qgis.utils import iface

    values, errors = {}, []
    # QGIS would show an error in a slot in a dialog, and wait.
    sys.excepthook = lambda *error: errors.append("".join(traceback.format_exception(*error)))
    for name in names:
        faulthandler.dump_traceback_later(_PATIENCE, exit=True, file=sys.__stderr__)
        try:
            values[name] = getattr(importlib.import_module(module), name)(Path(folder))
        except Exception:
            errors.append(traceback.format_exc())
        if errors:
            values[name] = "\n".join(errors)
            errors.clear()
        Path(folder, "desktop.json").write_text(json.dumps(values))
    QgsProject.instance().clear()
    iface.actionExit().trigger()
