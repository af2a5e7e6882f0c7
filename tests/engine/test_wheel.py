import subprocess
import sys

from support import ROOT

SCRIPT = """
import sys, settlementlab as lab
assert lab.__file__.startswith(sys.path[0]), lab.__file__
county = lab.demodata(villages=100).layer
cleaned = lab.cleanoutliers(county, fields=["aging_rate"], template=True, language="zh_CN")
assert "结论" in cleaned.report.html()
assert "qgis" not in sys.modules
"""


def test_the_wheel_brings_its_templates_and_translations_outside_the_checkout(tmp_path):
    def python(*arguments, folder=tmp_path):
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True)

    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, folder=ROOT)
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--target",
        "site",
        *tmp_path.glob("*.whl"),
    )
    (tmp_path / "site" / "script.py").write_text(SCRIPT, encoding="utf-8")
    python(tmp_path / "site" / "script.py")
