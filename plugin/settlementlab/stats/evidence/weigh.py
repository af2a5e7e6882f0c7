"""The evidence test from start to finish. docs/methods/evidence.md explains it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, ndtri

from ..arrays import Bools, Floats, Ints
from ..parallel import fan_out
from ..progress import SILENT, Progress
from ..scaling import is_constant, standardize
from ..scores import ALPHA
from .adjustment import choose_blocks, span
from .lookalikes import Term, mid_quantiles
from .patches import PatchFinder
from .smoothness import Scales, regions
from .verdicts import Evidence, Form, Verdict

LOOK_ALIKES = 199
MOST_PLACES = 10_000
FEWEST_PLACES = 6
# With fewer, smoothness is measured so loosely that the bar is set twice as high.
FEW_PLACES = 50
FALSE_DISCOVERIES = 0.1
VARYING_LEVEL = 0.025
PLACES_IN_REGION = 10
# A link is sought in several forms. The rarer forms must stand out by this many more SDs.
HANDICAPS: dict[Form, float] = {"rising": 0, "curved": 0.2, "by_place": 0.4, "joint": 1.0}
REPEATS = 0.7


def weigh_evidence(
    xy: Floats | None,
    X: Floats,
    y: Floats,
    *,
    categorical: Bools | Sequence[bool] | None = None,
    controls: Floats | None = None,
    linear_y: Floats | None = None,
    progress: Progress = SILENT,
) -> Evidence:
    """Test each column of `X`, which may have gaps, for a link with `y`.

    Rows with the same `xy` count once. The columns of `controls` are allowed for but not tested.
    `linear_y` is the outcome on the scale where slopes may be constant, such as a count's log.
    No seed is taken: the same data get the same verdicts, in any order of rows and columns.
    """
    count = X.shape[1]
    kinds = np.zeros(count, bool) if categorical is None else np.asarray(categorical, bool)
    others = [y if linear_y is None else linear_y, *([] if controls is None else [controls])]
    xy, table = _one_row_a_place(xy, np.column_stack([y, X, *others]).astype(float))
    trials, terms = _try(xy, table, kinds, range(count), progress)
    patches = {}
    for columns, patch_xy, patch_table in _by_patch(xy, table, kinds):
        among_patches, _ = _try(patch_xy, patch_table, kinds, columns, SILENT)
        for j in columns:
            own, patches[j] = trials[j], len(patch_table)
            trials[j] = replace(among_patches[j], plain_p=own.plain_p, smoothness=own.smoothness)
    figures = [(t.p, t.bar, t.plain_p, t.varying_p, t.slope, t.smoothness) for t in trials]
    p, bar, plain_p, varying_p, slope, smoothness = np.reshape(figures, (count, 6)).T
    supported = _discoveries(p) & (p <= bar)
    regional = (plain_p <= ALPHA) & (smoothness >= 0.2)
    verdicts: list[Verdict] = [
        "supported" if passed else "regional" if patterned else "no_sign"
        for passed, patterned in zip(supported, regional, strict=True)
    ]
    return Evidence(
        verdicts=tuple(verdicts),
        p=p,
        forms=tuple(t.form if ok else "none" for t, ok in zip(trials, supported, strict=True)),
        direction=slope * supported,
        varying_p=varying_p,
        varying=supported & (varying_p <= VARYING_LEVEL),
        smoothness=smoothness,
        overlaps=tuple(_overlap(j, terms, supported) for j in range(count)),
        places=min(len(table), MOST_PLACES),
        patches=patches,
        mapped=xy is not None,
    )


@dataclass(frozen=True)
class _Trial:
    p: float = 1.0
    bar: float = ALPHA
    plain_p: float = 1.0  # As if villages were independent.
    varying_p: float = np.nan
    slope: float = 0.0
    smoothness: float = 0.0
    form: Form = "none"


def _try(
    xy: Floats | None, table: Floats, kinds: Bools, tested: Collection[int], progress: Progress
) -> tuple[list[_Trial], dict[int, Term]]:
    """The columns of `table` are the outcome, the predictors, `linear_y` and the controls."""
    count, rng = len(kinds), np.random.default_rng(0)
    xy, table = _shuffled(xy, table, rng)
    y, X, linear_y = table[:, 0], table[:, 1 : count + 1], table[:, count + 1]
    columns = sorted(range(count), key=lambda j: mid_quantiles(X[:, j]).tobytes())
    testable = ~is_constant(X) & (np.sum(~np.isnan(X), axis=0) >= FEWEST_PLACES) & ~is_constant(y)
    terms = {j: Term.of(X[:, j], bool(kinds[j])) for j in columns if testable[j]}
    trials = [_Trial()] * count
    if wanted := [j for j in terms if j in tested]:
        study = _Study(xy, y, linear_y, terms, table[:, count + 2 :], rng)
        tried = fan_out(partial(_Study.trial, study), wanted, progress)
        for j, trial in zip(wanted, tried, strict=True):
            trials[j] = trial
    return trials, terms


def _by_patch(
    xy: Floats | None, table: Floats, kinds: Bools
) -> Iterator[tuple[list[int], Floats | None, Floats]]:
    """Each set of predictors that are given by the same patches, with a row for each patch."""
    finder, found = PatchFinder(xy), dict[bytes, tuple[Ints, list[int]]]()
    for j in np.flatnonzero(~kinds).tolist():
        if (patch := finder.patches(table[:, 1 + j])) is not None:
            patch = np.where(patch < 0, -1, pd.factorize(patch)[0])
            found.setdefault(patch.tobytes(), (patch, []))[1].append(j)
    for patch, columns in found.values():
        inside = patch >= 0
        rows = pd.DataFrame(table[inside]).groupby(patch[inside])
        merged = rows.mean()
        # A mean would blur codes, and could part a patch's figure from an equal one by rounding.
        exact = 1 + np.r_[np.flatnonzero(kinds), columns]
        merged[exact] = rows[exact.tolist()].quantile(0.5, interpolation="lower")
        centres = None
        if xy is not None:
            centres = pd.DataFrame(xy[inside]).groupby(patch[inside]).mean().to_numpy()
        yield columns, *_one_row_a_place(centres, merged.to_numpy())


@dataclass(frozen=True)
class _Remainder:
    """What some columns and the neighbours leave of the outcome."""

    whitener: sparse.csr_array
    basis: Floats
    residual: Floats

    def of(self, columns: Floats) -> Floats:
        """The same of other columns."""
        white = self.whitener @ columns.reshape(len(columns), -1)
        white -= self.basis @ (self.basis.T @ white)
        return np.asarray(white.reshape(columns.shape))

    @property
    def variances(self) -> Floats:
        """Halfway between each place's own and the common one, which suits uneven noise."""
        return (self.residual**2 + 1) / 2


class _Study:
    def __init__(
        self,
        xy: Floats | None,
        y: Floats,
        linear_y: Floats,
        terms: dict[int, Term],
        controls: Floats,
        rng: np.random.Generator,
    ) -> None:
        rows, self._terms = len(y), terms
        self._scales = None if xy is None else Scales(xy, LOOK_ALIKES, rng)
        self._shuffles = rng.random((LOOK_ALIKES, rows), np.float32)
        self._regions = [
            regions(xy, halvings)
            for halvings in (3, 5)
            if xy is not None and rows >= PLACES_IN_REGION * 2**halvings / 2
        ]
        held = [Term.of(column, False) for column in controls.T if not is_constant(column)]
        self._fixed = np.column_stack(
            [np.ones(rows), *(part for term in held for part in (term.line, term.bends))]
        )
        self._blocks = [(j, part) for j, term in terms.items() for part in self._parts(term)]
        lines = [term.line for term in terms.values()][: rows // 4]
        start = np.column_stack([self._fixed, *lines])
        self._y, self._linear_y = _tamed(standardize(y), start), standardize(linear_y)
        self._pilot = self._whitener(_left(self._y, start))
        white = [self._pilot @ part for _, part in self._blocks]
        chosen = choose_blocks(self._pilot @ self._fixed, white, self._pilot @ self._y)
        self._blocks = [self._blocks[index] for index in chosen]
        self._whole = self._remainder(self._y, self._allowed(None))

    def trial(self, j: int) -> _Trial:
        term, allowed = self._terms[j], self._allowed(j)
        chosen = any(owner == j for owner, _ in self._blocks)
        left = self._remainder(self._y, allowed) if chosen else self._whole
        shares: Floats = np.ones(1)
        fields: Floats = self._shuffles
        if self._scales:
            shares = term.smoothness(self._scales)
            fields = self._scales.imitate(shares)
        sources = term.dealt(fields)
        shapes = left.of(np.take(term.shapes.astype(np.float32), sources, axis=0))
        slopes = np.ascontiguousarray(shapes[:, :, 0])
        slope = _scores(np.ones((len(slopes), 1), np.float32), slopes, left)[0]
        tried: list[tuple[Form, Floats]] = []
        if not term.categorical:
            tried.append(("rising", np.abs(slope)))
        if shapes.shape[2] > 1:
            tried.append(("curved", _joint_score(shapes, left)))
        tried += [("by_place", _spread(weights, slopes, left)) for weights in self._regions]
        if others := [other.shapes[:, 0] for k, other in self._terms.items() if k != j]:
            partners = np.column_stack(others).astype(np.float32)
            tried.append(("joint", np.abs(_scores(partners, slopes, left)).max(axis=0)))
        standing = np.array([_standardized(score) - HANDICAPS[form] for form, score in tried])
        form, sign = _form(tried, term, float(np.sign(slope[0])))
        p = _rank(standing.max(axis=0))
        return _Trial(
            p=p,
            bar=ALPHA if len(self._y) >= FEW_PLACES else ALPHA / 2,
            plain_p=self._plain_p(term, allowed),
            varying_p=self._varying_p(term, allowed, sources) if p <= ALPHA else np.nan,
            slope=sign,
            smoothness=float(1 - shares[0]),
            form=form,
        )

    def _varying_p(self, term: Term, allowed: Floats, sources: Ints) -> float:
        """Not on the tamed outcome: a slope that is constant on one scale is so on no other."""
        if not self._regions or term.categorical:
            return np.nan
        left = self._remainder(self._linear_y, np.column_stack([allowed, term.line]))
        left = replace(left, basis=span(left.whitener @ allowed).astype(np.float32))
        slopes = left.of(term.shapes[:, 0].astype(np.float32)[sources])
        spreads = [_spread(weights, slopes, left, about_mean=True) for weights in self._regions]
        return _rank(np.max([_standardized(spread) for spread in spreads], axis=0))

    def _plain_p(self, term: Term, allowed: Floats) -> float:
        residual = _left(self._y, allowed)
        local = [weights * term.shapes[:, :1] for weights in self._regions[:1]]
        least = 1.0
        for columns in (term.shapes[:, :1], np.column_stack([term.shapes, *local])):
            basis = span(_left(columns, allowed))
            score = np.sum((residual @ basis) ** 2) / (np.mean(residual**2) + 1e-12)
            least = min(least, 2 * chdtrc(max(basis.shape[1], 1), score))
        return least

    def _parts(self, term: Term) -> list[Floats]:
        local = [weights * term.line[:, :1] for weights in self._regions[:1]]
        return [term.line, *([term.bends] if term.shapes.shape[1] > 1 else []), *local]

    def _allowed(self, tested: int | None) -> Floats:
        """A predictor that is allowed for in any form is allowed for as a line too."""
        kept = [(j, part) for j, part in self._blocks if j != tested]
        lines = [self._terms[j].line for j in dict(kept)]
        return np.column_stack([self._fixed, *lines, *(part for _, part in kept)])

    def _whitener(self, residual: Floats) -> sparse.csr_array:
        if self._scales is None or residual.std() < 1e-9:
            return sparse.eye_array(len(residual), dtype=np.float32, format="csr")
        return self._scales.whitener(self._scales.shares(residual))

    def _remainder(self, y: Floats, allowed: Floats) -> _Remainder:
        white = self._pilot @ allowed
        slopes = np.linalg.lstsq(white.T @ white, white.T @ (self._pilot @ y), rcond=1e-10)[0]
        whitener = self._whitener(y - allowed @ slopes)
        basis, residual = span(whitener @ allowed), whitener @ y
        residual -= basis @ (residual @ basis)
        # Nothing but rounding is left where the other predictors give the outcome exactly.
        residual *= 1 / residual.std() if residual.std() > 1e-5 else 0
        return _Remainder(whitener, basis.astype(np.float32), residual.astype(np.float32))


def _scores(weights: Floats, slopes: Floats, left: _Remainder, about_mean: bool = False) -> Floats:
    """A t-like score for each column of `weights` (rows) and each of `slopes` (columns)."""
    sums, squares = (weights * left.residual[:, None]).T @ slopes, slopes**2
    if about_mean:
        sums -= weights.T @ squares * (left.residual @ slopes / (squares.sum(axis=0) + 1e-4))
    variances = (weights**2 * left.variances[:, None]).T @ squares
    return np.asarray(sums / np.sqrt(variances + 1e-4))


def _spread(weights: Floats, slopes: Floats, left: _Remainder, about_mean: bool = False) -> Floats:
    """The root mean square of the slope's scores over the regions."""
    return np.sqrt(np.mean(_scores(weights, slopes, left, about_mean) ** 2, axis=0))


def _joint_score(shapes: Floats, left: _Remainder) -> Floats:
    """The root of the score statistic of all the shapes together."""
    sums = np.tensordot(left.residual, shapes, 1)
    scaled = (shapes * np.sqrt(left.variances)[:, None, None]).transpose(1, 0, 2)
    covariances = (scaled.transpose(0, 2, 1) @ scaled).astype(float)
    ridge = 1e-4 + 1e-6 * np.trace(covariances, axis1=1, axis2=2)
    covariances += ridge[:, None, None] * np.eye(shapes.shape[2])
    return np.sqrt(np.sum(sums * np.linalg.solve(covariances, sums[..., None])[..., 0], axis=1))


def _standardized(scores: Floats) -> Floats:
    """By the median and the outer deciles, which the true score cannot drag along."""
    low, middle, high = np.percentile(scores, [10, 50, 90])
    return np.asarray((scores - middle) / ((high - low) / 2.56 + 1e-6))


def _rank(scores: Floats) -> float:
    """The share of all the scores that reach the first, which is the true predictor's."""
    return float(np.mean(scores >= scores[0] - 1e-4))


def _form(tried: Sequence[tuple[Form, Floats]], term: Term, sign: float) -> tuple[Form, float]:
    """The form that stands out; and the slope's `sign` if that is the slope, or else 0."""
    if term.categorical:
        return "by_category", 0.0
    slope, curve = tried[0][1], dict(tried).get("curved", tried[0][1])
    regional = max((_standardized(s)[0] for form, s in tried if form == "by_place"), default=0)
    # The other scores include the slope's. The slope leads if it makes up half of their squares.
    leads = 2 * slope[0] ** 2 >= curve[0] ** 2 and 2**0.5 * _standardized(slope)[0] >= regional
    if _rank(slope) <= ALPHA and leads:
        return "rising" if sign > 0 else "falling", sign
    others = ((_standardized(score)[0] - HANDICAPS[form], form) for form, score in tried[1:])
    return max(others, default=(0, "none"))[1], 0.0


def _discoveries(p: Floats) -> Bools:
    """Benjamini and Hochberg's rule. To beat every look-alike is always enough."""
    ascending = np.sort(p)
    passing = ascending[ascending <= FALSE_DISCOVERIES * np.linspace(0, 1, len(p) + 1)[1:] + 1e-12]
    return np.asarray(p <= passing.max(initial=1 / (LOOK_ALIKES + 1)))


def _overlap(j: int, terms: dict[int, Term], supported: Bools) -> int | None:
    if supported[j] or j not in terms:
        return None
    own = terms[j].shapes[:, 0]
    likeness = {k: abs(np.mean(own * t.shapes[:, 0])) for k, t in terms.items() if supported[k]}
    return max(
        (k for k in likeness if likeness[k] >= REPEATS), key=likeness.__getitem__, default=None
    )


def _left(values: Floats, columns: Floats) -> Floats:
    basis = span(columns)
    return np.asarray(values - basis @ (basis.T @ values))


def _tamed(y: Floats, columns: Floats) -> Floats:
    """The outcome, or its normal scores where a few extreme villages would otherwise decide."""
    scores = ndtri(mid_quantiles(y))
    own, scored = (
        np.mean(left**4) / (np.mean(left**2) ** 2 + 1e-30)
        for left in (_left(y, columns), _left(scores, columns))
    )
    return np.asarray(scores / scores.std() if own > scored + 1 else y)


def _one_row_a_place(xy: Floats | None, table: Floats) -> tuple[Floats | None, Floats]:
    """Sorted by place, or else by value."""
    if xy is not None:
        spots, places = np.unique(xy[:, 0] + 1j * xy[:, 1], return_inverse=True)
        if len(spots) >= FEWEST_PLACES:
            rows = pd.DataFrame(table).groupby(places)
            # A predictor takes its middle value, so that ties stay ties and codes stay codes.
            merged = rows.quantile(0.5, interpolation="lower").to_numpy(copy=True)
            merged[:, 0] = rows[0].mean()
            return np.column_stack([spots.real, spots.imag]), merged
    return None, table[np.lexsort([*np.sort(table[:, 1:], axis=1).T, table[:, 0]])]


def _shuffled(
    xy: Floats | None, table: Floats, rng: np.random.Generator
) -> tuple[Floats | None, Floats]:
    kept = rng.permutation(len(table))[:MOST_PLACES]
    return None if xy is None else xy[kept], table[kept]
