"""Charts are drawn in one pass, and must be what Matplotlib itself would save."""

import io

import numpy as np

from settlementlab.report import charts


def test_one_pass_gives_what_savefig_gives():
    def figure():
        made, axes = charts.canvas()
        axes.scatter(*np.random.default_rng(0).normal(size=(2, 50)), rasterized=True, label="村庄")
        axes.set_ylabel("Height (m)")
        made.legend(loc="outside right center")
        return made

    saved, no_metadata = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure().savefig(saved, format="svg", dpi=170, metadata=no_metadata)
    assert charts._svg(figure()) == saved.getvalue()
