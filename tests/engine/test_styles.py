import numpy as np
import pytest

from settlementlab.data.fields import Field
from settlementlab.report import styles


@pytest.mark.parametrize("step", [1, 0.1])
@pytest.mark.parametrize("signs", [(-1, 0, 1), (-1, 0), (0, 1), (-1, 1), (0,), (1,), (-1,)])
def test_a_signed_map_is_blue_below_zero_red_above_and_neither_at_it(signs, step):
    rng = np.random.default_rng(0)
    values = rng.choice(signs, 200) * rng.integers(1, 40, 200) * float(step)
    style = styles.diverging(Field("change", "Change", values))
    classes = [style.classes[position] for position in style.positions()]
    red, green, blue = np.array([list(bytes.fromhex(entry.colour[1:])) for entry in classes]).T
    np.testing.assert_array_equal(blue > red, values < 0)
    np.testing.assert_array_equal(red > green + 20, values > 0)
    assert all((entry.label == "0") == (v == 0) for entry, v in zip(classes, values, strict=True))
