"""Writes resources/workflows/<name>.model3 from scripts/workflows/<name>.py."""

import importlib
import sys

from session import ROOT, qgis_session

if __name__ == "__main__":
    every = [path.stem for path in (ROOT / "scripts" / "workflows").glob("*workflow.py")]
    with qgis_session():
        for name in sys.argv[1:] or every:
            builder = importlib.import_module(f"workflows.{name}").build()
            builder.save(ROOT / "resources" / "workflows" / f"{name}.model3")
