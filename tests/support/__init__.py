"""What the tests and benchmarks on both sides share."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
QGIS_PROCESS = ROOT / "scripts" / "qgis-process"
DATA = Path(os.environ.get("SETTLEMENT_LAB_DATA", ROOT.parent / "shared" / "data"))


def register_package():
    """Make the checkout importable as `settlement_lab`, whatever its folder is called."""
    if "settlement_lab" not in sys.modules:
        spec = importlib.util.spec_from_file_location("settlement_lab", ROOT / "__init__.py")
        sys.modules["settlement_lab"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["settlement_lab"])


def data_path(name):
    path = DATA / name
    if not path.exists():
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing(f"The public test data is absent: {path}")
    return path
