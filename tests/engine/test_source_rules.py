"""Rules that hold for the source as a whole."""

import ast
import re
import sys

import pytest

from support import ROOT

WORKER_FOLDERS = ("analysis", "reports", "tasks", "worker")
SHARED = [ROOT / "plugin" / f"{name}.py" for name in ("errors", "result_names", "text", "wire")]
WORKER_SIDE = [p for name in WORKER_FOLDERS for p in (ROOT / "plugin" / name).rglob("*.py")]
QGIS_SIDE = [
    path
    for folder in ("plugin", "processing_providers")
    for path in (ROOT / folder).rglob("*.py")
    if path not in WORKER_SIDE
]
QT5_ONLY = re.compile(
    r"PyQt5|\.exec_\(|QRegExp|QDesktopWidget|QTextCodec|QVariant\.[A-Z]|pyrcc|\bNULL\)"
    # An enum member straight on its class, such as Qt.AlignLeft, does not exist in PyQt6.
    r"|\b(?:Qt|Q[A-Z]\w+|Qgis|Qgs\w+)\.(?!QGIS_|TEMPORARY_OUTPUT|Rule\b)[A-Z]\w*\b(?![.(\]]| \|)"
)


def imports(path):
    """Absolute imports as top-level names, and relative ones as the paths that they point to."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for target in (base, *(base / alias.name for alias in node.names)):
                if target.with_suffix(".py").exists():
                    yield target.with_suffix(".py")


def test_the_worker_side_never_imports_qgis():
    forbidden = {"qgis", "processing", "osgeo", *QGIS_SIDE} - set(SHARED)
    assert [(p, i) for p in (*WORKER_SIDE, *SHARED) for i in imports(p) if i in forbidden] == []


def test_the_qgis_side_needs_only_qgis_numpy_and_the_standard_library():
    allowed = {"qgis", "processing", "numpy", *sys.stdlib_module_names, *QGIS_SIDE}
    assert [(p, i) for p in QGIS_SIDE for i in imports(p) if i not in allowed] == []


def test_the_methods_know_nothing_of_layers_or_reports():
    methods = list((ROOT / "plugin" / "analysis").rglob("*.py"))
    forbidden = set(WORKER_SIDE) - set(methods)
    assert [(p, i) for p in methods for i in imports(p) if i in forbidden] == []


def code_lines(path):
    """Without annotations and aliases of enum types, which name a class and not a member."""
    tree = ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))
    for node in ast.walk(tree):
        for part in ("annotation", "returns"):
            if getattr(node, part, None):
                setattr(node, part, ast.Name("Any"))
    lines = ast.unparse(tree).splitlines()
    return [line for line in lines if not re.fullmatch(r" *(_Type|kinds) = Qgis\.\w+", line)]


def test_the_qgis_side_has_no_qt5_only_usage_and_parses_as_python_3_9():
    found = [(p.name, line) for p in QGIS_SIDE for line in code_lines(p) if QT5_ONLY.search(line)]
    assert found == []


@pytest.mark.parametrize(
    "line", ["Qt.AlignLeft", "Qgis.Info, 0", "QVariant.Int", "d.exec_()", "from PyQt5 import x"]
)
def test_the_qt5_check_can_fail(line):
    assert QT5_ONLY.search(line)
