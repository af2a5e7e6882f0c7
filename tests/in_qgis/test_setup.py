"""The installer, on a tiny library served from this machine, and finding a Python."""

import http.server
import os
import site
import socket
import sys
import threading
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from qgis.core import QgsSettings

from settlement_lab.plugin.desktop.runtime import installer, interpreters, remedies
from settlement_lab.plugin.desktop.runtime.environment import Environment, State
from settlement_lab.plugin.desktop.runtime.installer import Installer, Sources
from settlement_lab.plugin.desktop.runtime.interpreters import Host
from settlement_lab.plugin.settlementlab.protocol.errors import Refusal
from support.in_qgis import Log

LIBRARY = "settlement_lab_test_library"
NO_OPENMP = "Not loaded. It needs vcomp140.dll on Windows, libomp.dylib on macOS, or libgomp.so"


def write_wheel(folder, version):
    info = f"{LIBRARY}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{LIBRARY}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{LIBRARY}.py", "")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {LIBRARY}\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def wheels(tmp_path):
    folder = tmp_path / "index" / LIBRARY.replace("_", "-")
    folder.mkdir(parents=True)
    write_wheel(folder, "1.0")
    write_wheel(folder, "2.0")
    return folder


@pytest.fixture
def environment(tmp_path, monkeypatch):
    (tmp_path / "check.py").write_text(f"import {LIBRARY}")
    (tmp_path / "pins.txt").write_text(f"{LIBRARY}==1.0\n")
    monkeypatch.setattr(installer, "SELF_CHECK", tmp_path / "check.py")
    # With no configuration, pip knows only the index that the test gives it.
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    return Environment(tmp_path / "村 庄", tmp_path / "pins.txt")


@pytest.fixture
def server(wheels):
    """A package index that also answers as a proxy, from its own files."""
    seen = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=wheels.parent)

        def do_GET(self):
            seen.append((self.path, self.headers["Proxy-Authorization"]))
            self.path = urlsplit(self.path).path
            super().do_GET()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running.server_port, seen
        running.shutdown()


@pytest.fixture
def silent_address():
    """Bound but not listening, so every connection is refused."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def installed(environment):
    return [path.name for path in environment.folder.rglob(f"{LIBRARY}-*.dist-info")]


def test_offline_install_then_update_for_new_pins(environment, wheels, monkeypatch):
    monkeypatch.setenv("PIP_USER", "1")
    assert environment.state is State.MISSING
    log = Log()
    Installer(environment, Sources(wheels=wheels), log).install()
    assert environment.state is State.READY
    assert installed(environment) == [f"{LIBRARY}-1.0.dist-info"]
    assert len(set(log.steps)) > 3
    assert not list(Path(sys.prefix).glob(f"lib/*/site-packages/{LIBRARY}*"))

    environment.requirements.write_text(f"{LIBRARY}==2.0\n")
    assert environment.state is State.OUTDATED
    Installer(environment, Sources(wheels=wheels), Log()).install()
    assert environment.state is State.READY
    assert installed(environment) == [f"{LIBRARY}-2.0.dist-info"]


def test_an_interrupted_install_is_repaired_from_a_mirror(environment, server):
    sources = Sources(python=Path(sys.executable), mirror=f"http://127.0.0.1:{server[0]}/")
    log = Log()
    log.progressChanged.connect(lambda percent: percent >= 90 and log.cancel())
    with pytest.raises(Refusal, match="Cancelled"):
        Installer(environment, sources, log).install()
    assert environment.state is State.MISSING
    next(environment.folder.rglob(f"{LIBRARY}.py")).write_text("half a fi(")
    Installer(environment, sources, Log()).install()
    assert environment.state is State.READY


def test_qgis_proxy_settings_are_honoured(environment, server, silent_address, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    proxy = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "Port": server[0]}
    for key, value in {**proxy, "User": "a", "Password": "p@ss"}.items():
        QgsSettings().setValue(f"proxy/proxy{key}", value)
    log = Log()
    try:
        Installer(environment, Sources(mirror=silent_address), log).install()
    finally:
        QgsSettings().remove("proxy")
    assert server[1][0][0].startswith(silent_address)
    assert server[1][0][1] == "Basic YTpwQHNz"
    assert "p@ss" not in log.text and "p%40ss" not in log.text


def test_an_unreachable_server_gets_its_remedy(environment, silent_address):
    with pytest.raises(Refusal, match="could not be reached"):
        Installer(environment, Sources(mirror=silent_address), Log()).install()


def test_a_python_without_ensurepip(environment, wheels, monkeypatch):
    run_process, lacking = installer.run_process, {"ensurepip"}

    def without(command, **options):
        return 1 if lacking & set(map(str, command)) else run_process(command, **options)

    monkeypatch.setattr(installer, "run_process", without)
    Installer(environment, Sources(wheels=wheels), Log()).install()
    assert installed(environment) == [f"{LIBRARY}-1.0.dist-info"]
    assert not list(Path(sys.prefix).glob(f"lib/*/site-packages/{LIBRARY}*"))

    lacking.add("list")
    with pytest.raises(Refusal, match="sudo apt install python3-venv"):
        Installer(environment, Sources(wheels=wheels), Log()).install()


def test_too_old_a_python_is_passed_over_or_named(tmp_path):
    old, wrapper = tmp_path / "python3", tmp_path / "python"
    # The first copies itself into the environment that it is asked to make. The second makes none.
    old.write_text('#!/bin/sh\n[ "$5" ] && mkdir "$5/bin" && cp "$0" "$5/bin/python"\necho 3 9\n')
    wrapper.write_text("#!/bin/sh\necho 3 12\n")
    for script in (old, wrapper):
        script.chmod(0o755)
    assert interpreters.choose([old, wrapper, Path(sys.executable)], bool) == Path(sys.executable)
    with pytest.raises(Refusal, match=r"Install Python 3\.12.*python3 \(3\.9\)"):
        interpreters.choose([old], bool)


@pytest.mark.parametrize(
    ("platform", "output", "remedy"),
    [
        ("darwin", NO_OPENMP, "brew install libomp"),
        ("linux", NO_OPENMP, "libgomp1"),
        ("win32", NO_OPENMP, "Visual C++"),
        ("linux", "OSError: [Errno 28] No space left on device", "disk is full"),
        ("linux", "ERROR: No matching distribution found for numba", "no build of a library"),
        ("linux", "something new", "Try again"),
    ],
)
def test_each_failure_says_what_to_do(platform, output, remedy):
    assert remedy in str(remedies.for_output(output, offline=False, platform=platform))


BUNDLE = "QGIS.app/Contents"
LAYOUTS = {
    "OSGeo4W": (
        "win32",
        "OSGeo4W/apps/Python312",
        "OSGeo4W/bin/qgis-bin.exe",
        "{prefix}/python.exe",
    ),
    "Windows installer": (
        "win32",
        "Program Files/QGIS 3.44.7/apps/Python312",
        "Program Files/QGIS 3.44.7/bin/qgis-ltr-bin.exe",
        "{prefix}/python.exe",
    ),
    "conda on Windows": ("win32", "env", "env/Library/bin/qgis.exe", "env/python.exe"),
    "older macOS bundle": (
        "darwin",
        f"{BUNDLE}/MacOS",
        f"{BUNDLE}/MacOS/QGIS",
        "{prefix}/bin/python3",
    ),
    "newer macOS bundle": (
        "darwin",
        f"{BUNDLE}/Frameworks",
        f"{BUNDLE}/MacOS/QGIS",
        f"{BUNDLE}/MacOS/python",
    ),
    "Linux package": ("linux", "usr", "usr/bin/qgis", "usr/bin/python3"),
    "conda": ("linux", "env", "env/bin/qgis", "env/bin/python3.12"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_qgis_own_python_is_found_first(layout, tmp_path):
    platform, prefix, program, python = LAYOUTS[layout]
    expected = tmp_path / python.format(prefix=prefix)
    other = tmp_path / "other" / ("python.exe" if platform == "win32" else "python3.13")
    for file in (expected, other, tmp_path / program, tmp_path / "OSGeo4W/bin/python.exe"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    host = Host(platform, tmp_path / prefix, tmp_path / program, (3, 12), (other.parent,))
    assert interpreters.candidates(host) == [expected, other]


def test_an_osgeo4w_python_is_lent_the_folder_of_its_dlls(tmp_path, monkeypatch):
    root, added = tmp_path / "QGIS 桌面", []
    monkeypatch.setenv("OSGEO4W_ROOT", str(root))
    monkeypatch.setattr(os, "add_dll_directory", added.append, raising=False)
    interpreters.lend_dlls(tmp_path / "other" / "python.exe", tmp_path / "env")
    assert not (tmp_path / "env").exists()
    (root / "bin").mkdir(parents=True)
    interpreters.lend_dlls(root / "apps/Python312/python.exe", tmp_path / "env")
    site.addpackage(str(tmp_path / "env/Lib/site-packages"), "osgeo4w.pth", set())
    assert added == [str(root / "bin")]
