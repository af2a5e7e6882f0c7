"""Units as people type them, in cells and in headers. All texts here are folded."""

import re
from dataclasses import dataclass

_MULTIPLES = {
    "百": 1e2,
    "千": 1e3,
    "万": 1e4,
    "萬": 1e4,
    "百万": 1e6,
    "千万": 1e7,
    "亿": 1e8,
    "億": 1e8,
}
_SIZES: dict[str, dict[str, float]] = {
    "length": {
        "m 米 公尺 metre metres meter meters": 1,
        "km 公里 千米": 1e3,
        "里": 500,
        "cm 厘米": 1e-2,
    }
    | {"mm 毫米": 1e-3},
    "area": {
        "m2 平方米 平米": 1,
        "km2 平方公里 平方千米": 1e6,
        "ha hm2 公顷": 1e4,
        "mu 亩": 1e4 / 15,
    },
    "time": {"min mins minute minutes 分钟": 1, "h hr hrs hour hours 小时": 60},
    "mass": {"kg 公斤 千克": 1, "斤": 0.5, "t 吨": 1e3},
    "yuan": {"元 块 ¥ yuan rmb cny": 1},
    "euro": {"€ eur": 1},
    "dollar": {"$ usd": 1},
    "people": {"人 口 名 people person persons": 1},
    "households": {"户 household households": 1},
    "things": {"个 处 所 座 家 间 栋 套 条 辆 台 头 只 次 张": 1},
    "years": {"岁 years": 1},
    "days": {"天 day days": 1},
    "degrees": {"度 ° °c": 1},
    "per cent": {"%": 1},
    "per mille": {"‰": 1},
}
_UNITS = {
    word: (quantity, size)
    for quantity, sizes in _SIZES.items()
    for words, size in sizes.items()
    for word in words.split()
}
CONVERTIBLE = frozenset(quantity for quantity, sizes in _SIZES.items() if len(sizes) > 1)
_ROUGHLY = "大约|大概|约|近|~|≈|about|approx\\.?|ca\\."
_CELL = re.compile(
    rf"(?:{_ROUGHLY})? ?([¥€$]?) ?('?[-+]? ?[0-9.,' ]*[0-9](?: ?%)?) ?[多余]?"
    r"(\D*?(?:m\^?2)?) ?(?:左右|[多余])?"
)
_BRACKETS = re.compile(r"(.+?)[ _]*(?:[(\[【]([^()\[\]【】]*)[)\]】]|/?([%‰]))")
# With these a number is a name, such as 3组, or stands for a range.
_NO_UNIT = re.compile(
    "[号组类型级等村社队区期批档段月日年楼成折]|以[上下内]|[-+<>~?]|^(st|nd|rd|th|.)$(?<=[a-z])"
)


@dataclass(frozen=True, order=True)
class Unit:
    quantity: str = ""
    """Empty for a bare number. For a unit that is not known, its word."""
    size: float = 1
    multiple: float = 1
    """As of 万 in 万元."""
    known: bool = True


def read_unit(text: str) -> Unit | None:
    """None for words that cannot be a unit."""
    text = text.replace("^", "").replace(" ", "")
    for word, multiple in [("", 1), *_MULTIPLES.items()]:
        rest = text.removeprefix(word).lstrip("多余") if text.startswith(word) else None
        if rest == "":
            return Unit(multiple=multiple)
        if rest in _UNITS:
            return Unit(*_UNITS[rest], multiple)
        # As in 元/人: only the first part can differ between cells.
        if rest and (first := rest.partition("/")[0]) in _UNITS:
            quantity, size = _UNITS[first]
            return Unit(quantity + rest.removeprefix(first), size, multiple)
    return None if _NO_UNIT.search(text) or text[0] in _MULTIPLES else Unit(text, known=False)


def split_cell(text: str) -> tuple[str, Unit] | None:
    """`约1.2万元` as the number's text and its unit."""
    match = _CELL.fullmatch(text)
    unit = read_unit(match[3] + match[1]) if match else None
    return (match[2], unit) if match and unit else None


def split_header(header: str) -> tuple[str, Unit | None]:
    """`老龄化率(%)` as the name and its unit, if what is in the brackets is a known one."""
    match = _BRACKETS.fullmatch(header)
    if not match:
        return header, None
    unit = read_unit((match[2] or match[3] or "").removeprefix("单位").lstrip(": "))
    return match[1], unit if unit and unit.known and unit != Unit() else None
