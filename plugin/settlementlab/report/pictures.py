"""A chart as a file of its own."""

import re
import struct
import zlib
from pathlib import Path

import matplotlib
import resvg_py

from .document import Chart

DPI = 300
_FONTS = (
    "Arial, 'Liberation Sans', 'Microsoft YaHei', 'PingFang SC', 'Noto Sans CJK SC', 'DejaVu Sans'"
)
_LAST_RESORT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"


def size_in_inches(chart: Chart) -> tuple[float, float]:
    width, height = re.findall(r'(?:width|height)="([\d.]+)pt"', chart.svg[:500])
    return float(width) / 72, float(height) / 72


def svg_file(chart: Chart) -> bytes:
    """With the fonts and line ends that a web page would otherwise supply."""
    svg = re.sub(r"font-family: [^;\"]*", f"font-family: {_FONTS}, sans-serif", chart.svg)
    return svg.replace("<svg ", '<svg stroke-linejoin="round" ', 1).encode()


def png_file(chart: Chart) -> bytes:
    png = resvg_py.svg_to_bytes(
        svg_file(chart).decode(), background="#ffffff", dpi=DPI, font_files=[str(_LAST_RESORT)]
    )
    return _with_resolution(bytes(png))


def _with_resolution(png: bytes) -> bytes:
    """Journals check the stated resolution. Pillow would compress the picture all over again."""

    per_metre = round(DPI / 0.0254)
    chunk = b"pHYs" + struct.pack(">IIB", per_metre, per_metre, 1)
    header_end = 33
    stated = struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:header_end] + stated + png[header_end:]
