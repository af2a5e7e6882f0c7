"""Writes the plugin ZIP, with the files that pb_tool.cfg lists, to dist/ or a given folder."""

import configparser
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOT_SHIPPED = {".pyc", ".nbi", ".nbc", ".po", ".in"}


def read_settings(name):
    settings = configparser.ConfigParser()
    settings.read(ROOT / name, encoding="utf-8")
    return settings


def package(folder):
    config = read_settings("pb_tool.cfg")
    name, listed = config["plugin"]["name"], config["files"]
    files = [ROOT / file for key in ("python_files", "extras") for file in listed[key].split()]
    for directory in listed["extra_dirs"].split():
        files += [path for path in sorted((ROOT / directory).rglob("*")) if path.is_file()]
    folder.mkdir(exist_ok=True)
    target = folder / f"{name}-{read_settings('metadata.txt')['general']['version']}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files:
            if path.suffix not in NOT_SHIPPED:
                archive.write(path, Path(name) / path.relative_to(ROOT))
    return target


if __name__ == "__main__":
    print(package(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
