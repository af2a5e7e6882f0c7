"""The report of GWR and of MGWR."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...data.sample import Sample
from ...protocol.text import listed, tr
from ...report import charts
from ...report.document import Block, Caution, Gallery, Grid, Headline, Report, Section
from ...report.formatting import fixed, number, p_value, percent
from ...report.maps import draw_map
from ...report.sheet import Sheet
from ...stats.arrays import Bools, Floats
from ...stats.gwr.comparison import Standing, compare
from ...stats.gwr.diagnostics import HIGH_CONDITION
from ...stats.gwr.fit import LocalFit
from ...stats.gwr.inference import PROBE_ERROR, PROBES
from ...stats.gwr.messages import term_names, width
from ...stats.scores import ALPHA, CLEAR_AIC_GAP
from ..lookde.report import density_cautions
from .bandwidth_charts import aicc_curve, bandwidth_intervals

if TYPE_CHECKING:
    from .layer import Mapped

MAPPED_PREDICTORS = 5
# Of all features, within a bandwidth.
LOCAL_SHARE, WIDE_SHARE = 0.25, 0.75


def local_regression_report(
    fit: LocalFit, sample: Sample, names: Sequence[str], mapped: "Mapped", terms: Sheet, runs: Sheet
) -> Report:
    terms = terms.showing(term=term_names(names))
    overall, standings = compare(fit)
    own, baseline = standings[-1], standings[0]
    # The main map shows the first. Maps of terms that hardly vary would only magnify noise.
    varies = _clear_terms(fit) & (_reach_shares(fit) <= WIDE_SHARE)
    varying = [term for term in mapped.ranking[1:] if varies[term]]
    shown = [mapped.coefficients[term] for term in (0, *varying[:MAPPED_PREDICTORS])]
    coefficient_maps, check_maps = (
        Gallery([charts.chart(draw_map(sample.shapes, style, small=True)) for style in styles])
        for styles in (shown, (mapped.local_r2, mapped.residual))
    )
    sections = [
        Section(tr("Is a local model better?"), [_comparison(fit, standings)]),
        Section(tr("Over what distance does each link change?"), _bandwidths(fit, names, terms)),
        Section(tr("Local coefficients"), [*_coefficients(fit, overall, terms), coefficient_maps]),
        Section(tr("Checks"), [*_checks(fit), check_maps]),
    ]
    if fit.audit:
        sections.append(Section(tr("Audit of the search"), [_audit(runs, fit.audit.kept)]))
    return Report(
        finding=[
            _verdict(fit, sample.target_title, own, baseline),
            *_scales(fit, names),
            *_leading_links(fit, sample.target_title, names, mapped.ranking[0]),
            *_cautions(fit, own),
            *density_cautions(sample.target, sample.xy, sample.y),
        ],
        headlines=[
            Headline(_fit_label(fit), number(own.r2), tr("in-sample")),
            Headline(
                tr("AICc"), fixed(own.aicc, 1), tr("global: {aicc}", aicc=fixed(baseline.aicc, 1))
            ),
            Headline(tr("Effective parameters"), number(own.enp)),
            Headline(
                tr("Residual Moran's I"),
                number(own.moran.i, 2),
                tr("p: {p}", p=p_value(own.moran.p)),
            ),
        ],
        sections=sections,
    )


def _fit_label(fit: LocalFit) -> str:
    return tr("R²") if fit.problem.family == "gaussian" else tr("Deviance explained")


def _verdict(fit: LocalFit, target: str, own: Standing, baseline: Standing) -> str:
    values = {"target": target, "local": percent(own.r2), "overall": percent(baseline.r2)}
    if own.aicc < baseline.aicc - CLEAR_AIC_GAP:
        return tr(
            "The local model accounts for {local} of the variation in “{target}” (in-sample), "
            "against {overall} for one equation everywhere. By AICc the gain is worth the added "
            "complexity.",
            **values,
        )
    return tr(
        "The local model accounts for {local} of the variation in “{target}” (in-sample), against "
        "{overall} for one equation everywhere. By AICc it is no better, so the patterns in the "
        "maps may be chance.",
        **values,
    )


def _reach_shares(fit: LocalFit) -> Floats:
    return fit.neighbours(fit.estimates.bandwidths) / len(fit.predicted)


def _clear_terms(fit: LocalFit) -> Bools:
    """The bandwidth of a term that is nowhere significant describes only noise."""
    return np.asarray(fit.significant.any(axis=0))


def _scales(fit: LocalFit, names: Sequence[str]) -> list[str]:
    bandwidths = fit.estimates.bandwidths
    if not fit.surface.multiscale:
        return [
            tr(
                "The bandwidth is typically {km} km, and takes in {count} neighbours.",
                count=number(int(fit.neighbours(bandwidths[:1])[0])),
                km=number(fit.kilometres(bandwidths[:1])[0]),
            )
        ]
    shares, labels = _reach_shares(fit), np.array(term_names(names))
    clear = _clear_terms(fit)
    local = listed(labels[clear & (shares < LOCAL_SHARE)])
    wide = listed(labels[clear & (shares > WIDE_SHARE)])
    unclear = listed(labels[1:][~clear[1:]])
    return [
        *([tr("Changing over short distances: {terms}.", terms=local)] if local else []),
        *([tr("Much the same across the region: {terms}.", terms=wide)] if wide else []),
        *([tr("No clear link anywhere: {terms}.", terms=unclear)] if unclear else []),
    ]


def _leading_links(fit: LocalFit, target: str, names: Sequence[str], mapped: int) -> list[str]:
    """The strongest predictor, and the one on the main map."""
    clear = _clear_terms(fit)
    if not clear[1:].any():
        return [tr("No predictor has a significant association with “{target}”.", target=target)]
    sizes = np.abs(fit.estimates.coefficients * fit.significant).mean(axis=0)
    strongest = int(np.argmax(sizes * fit.problem.X.std(axis=0)))
    terms = [term for term in dict.fromkeys((strongest, mapped)) if clear[term]]
    links = [_link(fit, term, names[term - 1], target) for term in terms]
    return [" ".join([*links, tr("These are associations, not causes.")])]


def _link(fit: LocalFit, term: int, field: str, target: str) -> str:
    higher, lower = (fit.significant_share(sign)[term] for sign in (1, -1))
    values = {"field": field, "target": target, "higher": percent(higher), "lower": percent(lower)}
    if lower < 0.005 and higher > lower:
        return tr(
            "A higher “{field}” goes with a higher “{target}”, significantly so in {higher} of the "
            "villages.",
            **values,
        )
    if higher < 0.005:
        return tr(
            "A higher “{field}” goes with a lower “{target}”, significantly so in {lower} of the "
            "villages.",
            **values,
        )
    return tr(
        "A higher “{field}” goes with a significantly higher “{target}” in {higher} of the "
        "villages, and a lower one in {lower}.",
        **values,
    )


def _cautions(fit: LocalFit, own: Standing) -> list[Caution]:
    texts = []
    if (collinear := float(np.mean(fit.local_cn > HIGH_CONDITION))) >= 0.01:
        texts.append(
            tr(
                "In {share} of the local fits the predictors are hard to tell apart (condition "
                "number above 30), so the coefficients there are unstable.",
                share=percent(collinear),
            )
        )
    if own.moran.p < ALPHA and own.moran.i > 0:
        texts.append(tr("Neighbours have similar residuals: the model misses a spatial pattern."))
    if fit.problem.space.kernel != "bisquare":
        texts.append(
            tr("With this kernel, features beyond the bandwidth carry much of the weight.")
        )
    if not fit.estimates.converged:
        texts.append(tr("The fit did not settle. Raise the smallest bandwidth, or run the audit."))
    if not fit.problem.space.exact:
        texts.append(tr("The figures are approximate. “Checks” says how far."))
    return [Caution(text) for text in texts]


def _comparison(fit: LocalFit, standings: Sequence[Standing]) -> Grid:
    models = [
        tr("OLS") if fit.problem.family == "gaussian" else tr("Global"),
        tr("GWR"),
        tr("MGWR"),
    ]
    header = [tr("Model"), _fit_label(fit), tr("Adjusted"), tr("RMSE"), tr("Effective parameters")]
    header += [tr("AICc"), tr("Residual Moran's I"), tr("p")]
    rows = [
        [name, s.r2, s.adjusted_r2, s.rmse, s.enp, fixed(s.aicc, 1), s.moran.i, p_value(s.moran.p)]
        for name, s in zip(models, standings, strict=False)
    ]
    caption = tr(
        "All in-sample. The lowest AICc, in bold, is best. RMSE is in the outcome's units. "
        "Moran's I is among the 8 nearest neighbours."
    )
    return Grid(header, rows, caption, int(np.argmin([s.aicc for s in standings])))


def _columns(sheet: Sheet, names: str, whole: str = "") -> tuple[list[str], list[tuple]]:
    """The header and rows of some fields. Those in `whole` lose their decimals."""
    rounded = {name: sheet.frame[name].round().astype("Int64") for name in whole.split()}
    grid = Grid.of(sheet.showing(**rounded).only(*names.split()))
    return list(grid.header), [tuple(row) for row in grid.rows]


def _bandwidths(fit: LocalFit, names: Sequence[str], terms: Sheet) -> list[Block]:
    estimates, adaptive = fit.estimates, fit.problem.space.adaptive
    chosen = "bandwidth low high km" + ("" if adaptive else " neighbours")
    chosen += " term gwr_bw enp critical_t" if fit.surface.multiscale else " critical_t"
    header, rows = _columns(terms, chosen, whole="bandwidth low high neighbours gwr_bw")
    caption = tr("The interval holds 95% of the Akaike weight among the bandwidths.")
    blocks: list[Block] = []
    if fit.surface.multiscale:
        blocks += [
            charts.chart(bandwidth_intervals(fit, term_names(names))),
            Grid(header, rows, caption),
        ]
    else:
        blocks += [charts.chart(aicc_curve(fit))] if estimates.curves else []
        blocks.append(Grid(header, rows[:1], caption))
    if (bound := estimates.on_lower_bound(adaptive)).any():
        blocks.append(
            tr(
                "The search stopped at its lower bound, {width}, for: {terms}. The true scale may "
                "be smaller still.",
                width=width(estimates.bounds[bound, 0].min(), adaptive),
                terms=listed(np.array(term_names(names))[bound]),
            )
        )
    return blocks


def _coefficients(fit: LocalFit, overall: Floats, terms: Sheet) -> list[Block]:
    chosen = "term mean sd minimum maximum positive negative"
    header, rows = _columns(terms, chosen, whole="positive negative")
    if fit.problem.family == "poisson":
        unit = tr("A coefficient is a change in the logarithm of the expected count.")
    elif fit.problem.family == "logistic":
        unit = tr("A coefficient is a change in the log-odds of a 1.")
    elif fit.surface.standardized:
        unit = tr("Coefficients, and AICc, are for fields scaled to standard deviations.")
    else:
        unit = tr("A coefficient is the change in the outcome for one unit of the predictor.")
    # The global intercept of standardised fields is zero, but for rounding.
    overall = np.where(np.abs(overall) * np.abs(fit.problem.X).max(axis=0) < 1e-10, 0, overall)
    return [
        unit,
        Grid(
            [header[0], tr("Global"), *header[1:]],
            [[row[0], value, *row[1:]] for row, value in zip(rows, overall, strict=True)],
            tr("Significance is at 5%, corrected for testing each term at many places."),
        ),
    ]


def _checks(fit: LocalFit) -> list[Block]:
    middle, high, highest = np.percentile(fit.local_cn, [50, 95, 100])
    blocks: list[Block] = [
        tr(
            "Local collinearity: the condition number has a median of {median}, a 95th percentile "
            "of {high} and a maximum of {highest}. Above 30, coefficients are unstable.",
            median=number(middle),
            high=number(high),
            highest=number(highest),
        )
    ]
    if not fit.problem.space.exact:
        blocks.append(
            tr(
                "Distant features were weighted in groups. At a sample of places, one pass with "
                "exact weights moved 95% of coefficients by at most {moves} standard errors.",
                moves=f"{fit.grouping_error():.2f}",
            )
        )
    if not fit.problem.space.exact and fit.surface.multiscale:
        blocks.append(
            tr(
                "Standard errors, effective parameters and AICc come from {probes} random probes. "
                "Through them, 95% of standard errors are expected to be off by under {error}.",
                probes=PROBES,
                error=percent(PROBE_ERROR),
            )
        )
    return blocks


def _audit(runs: Sheet, kept: int) -> Grid:
    chosen = "lower start status narrowest widest on_upper r2 adj_r2 enp aicc"
    header, rows = _columns(runs, chosen, whole="lower start narrowest widest on_upper")
    caption = tr(
        "The run in bold is kept: the lowest AICc among those that converged clear of the lower "
        "bound, or else the best there is. If runs differ widely, read the bandwidths with care."
    )
    return Grid(header, [[*row[:-1], fixed(row[-1], 1)] for row in rows], caption, kept)
