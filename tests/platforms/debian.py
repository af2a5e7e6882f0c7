"""What scripts/platforms/test-debian runs. That system has no pytest, as it has no pip."""

import importlib.util
import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

HOME = Path.home()
PROFILE = HOME / ".local/share/QGIS/QGIS3/profiles/default"


def call(*command):
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def run(name, **inputs):
    given = [f"{key}={value}" for key, value in inputs.items()]
    answer = json.loads(
        call("qgis_process", "run", f"settlementlab:{name}", "--json", "--", *given)
    )
    assert "Traceback" not in json.dumps(answer.get("log")), answer["log"]
    return answer["results"]


def main():
    assert os.getuid() != 0
    assert not any(importlib.util.find_spec(name) for name in ("pip", "ensurepip"))
    assert not list(Path("/usr/share").glob("python-wheels/pip*"))
    archive = call(sys.executable, "scripts/package.py", HOME / "dist").strip()
    zipfile.ZipFile(archive).extractall(PROFILE / "python/plugins")
    call("qgis_process", "plugins", "enable", "settlement_lab")

    assert Path(run("setup", PYTHON="/usr/bin/python3")["FOLDER"]).is_relative_to(PROFILE)
    size = int(call("du", "-sm", PROFILE / "settlement_lab").split()[0])
    assert size <= 1210, size

    county, types = HOME / "county.gpkg", HOME / "分类 结果.gpkg"
    run("demodata", VILLAGES=120, OUTPUT=county)
    run(
        "surveyworkflow",
        INPUT=county,
        TARGET="type",
        PREDICTORS="aging_rate;income;dist_city;tourism",
        OUTPUT=types,
        PLAN=HOME / "plan.gpkg",
    )
    query = f'SELECT count(class_final), count(DISTINCT class_final) FROM "{types.stem}"'
    classified, kinds = sqlite3.connect(types).execute(query).fetchone()
    assert classified == 120 and kinds > 2, (classified, kinds)
    left = subprocess.run(["pgrep", "-u", str(os.getuid()), "-f", "worker/main.py"], check=False)
    assert left.returncode == 1

    versions = call("qgis_process", "--version").splitlines()[0], sys.version.split()[0]
    sys.stdout.write("Passed with {}, Python {}. ".format(*versions) + f"Installed: {size} MiB\n")


if __name__ == "__main__":
    main()
