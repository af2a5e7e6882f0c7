"""The peer is a plain script of the paper's recipe (`benchmarks/paper_recipe.py`): SMOTE, the seven
models at the published settings, and a soft vote of the three boosters. It runs on the Typology
case (1,108 communes, 21 predictors), on the same five folds as ours, with one fold on each core.
Honesty is measured on the US counties' economic types, with 70% of the labels hidden. The default
balancing is the one that does best on both data sets together. SHAP is compared with a run that has
a walk from every commune.
"""

import geopandas
import numpy as np
import paper_recipe
from harness import CORES, Figure, command, scratch, speed_up, timed, timed_peer

from settlementlab.stats.folds import stratified_folds
from settlementlab.tools.classifysettlements import classifier, metrics
from settlementlab.tools.classifysettlements.balancing import Balancing
from settlementlab.tools.classifysettlements.ensemble import Recipe
from settlementlab.tools.classifysettlements.shapley import Walks, explain
from settlementlab.tools.classifysettlements.validation import validate
from support.cases import TYPOLOGY, US_TYPOLOGY

TITLE = "Classification"
SEED = 42


def measure(quick):
    yield from against_the_paper(quick)
    yield from honesty(quick)
    yield from balancing(quick)
    yield from shap_precision(quick)


def labelled(case, quick):
    frame = case.frame().dropna(subset=case.target)
    return frame.sample(200, random_state=0) if quick else frame


def arrays(case, quick):
    frame = labelled(case, quick)
    return frame[case.predictors].to_numpy(float), frame[case.target].factorize(sort=True)[0]


def cross_validate(X, y, recipe):
    folds, categorical = stratified_folds(y, 5, recipe.seed), np.zeros(X.shape[1], dtype=bool)
    return timed(lambda: validate(X, y, categorical, folds, recipe=recipe))


def classify_layer(frame, case, **parameters):
    folder = scratch()
    frame.to_file(folder / "input.gpkg")
    given = {**case.parameters, "INPUT": folder / "input.gpkg", **parameters}
    return command("classifysettlements", **given, OUTPUT=folder / "output.gpkg")


def against_the_paper(quick):
    X, y = arrays(TYPOLOGY, quick)
    folds, rounds = stratified_folds(y, 5, SEED), 5 if quick else 500
    peer = timed_peer(lambda: paper_recipe.held_out_classes(X, y, folds, CORES, rounds))
    ours = cross_validate(X, y, Recipe(seed=SEED))
    yield speed_up("Cross-validation of the seven models", ours, peer, 2)

    theirs = metrics.confusion_matrix(y, peer.result, y.max() + 1)
    scores, their_f1 = ours.result.ensemble, metrics.macro_f1(theirs)
    f1 = scores.macro.f1.value
    goal = "at most 0.01 lower"
    yield Figure("Macro-F1", f"{f1:.3f} against {their_f1:.3f}", goal, f1 >= their_f1 - 0.01)
    yield Figure("Accuracy", f"{scores.accuracy.value:.3f} against {metrics.accuracy(theirs):.3f}")

    whole = classify_layer(labelled(TYPOLOGY, quick), TYPOLOGY, REPORT=scratch() / "report.html")
    ratio = whole.seconds / peer.seconds
    measured = f"{ratio:.2f} of the script's time ({whole.seconds:.1f} s, {whole.gigabytes:.1f} GB)"
    yield Figure("Whole command, with SHAP and report", measured, "at most 1.5", ratio <= 1.5)


def honesty(quick):
    frame, target = labelled(US_TYPOLOGY, quick), US_TYPOLOGY.target
    runs = []
    for seed in range(1 if quick else 5):
        hidden = np.random.default_rng(seed).permutation(len(frame)) < 0.7 * len(frame)
        masked = frame.assign(truth=frame[target], **{target: frame[target].mask(hidden)})
        # The number of SHAP walks has no bearing on the predictions.
        results = classify_layer(masked, US_TYPOLOGY, SEED=seed, SHAP_WALKS=2).result
        rows = geopandas.read_file(results["OUTPUT"], layer="output")[hidden]
        covered = [row.truth in row.class_set.split(";") for row in rows.itertuples()]
        runs.append(
            [results["CV_ACCURACY"], np.mean(rows.truth == rows.class_pred), np.mean(covered)]
        )
    claimed, actual, coverage = np.mean(runs, axis=0)
    yield Figure(
        f"Claimed accuracy, and accuracy on the hidden rows (mean of {len(runs)} seeds)",
        f"{claimed:.1%} and {actual:.1%}",
        "within 2 points",
        abs(claimed - actual) <= 0.02,
    )
    what = "Hidden rows whose true class is in `class_set`"
    yield Figure(what, f"{coverage:.1%}", "87% to 94%", 0.87 <= coverage <= 0.94)


def balancing(quick):
    data = [arrays(case, quick) for case in (TYPOLOGY, US_TYPOLOGY)]
    seeds = range(1 if quick else 3)
    for choice in Balancing:
        cells = []
        for X, y in data:
            runs = [cross_validate(X, y, Recipe(balancing=choice, seed=s)).result for s in seeds]
            means = np.mean(
                [(r.ensemble.macro.f1.value, r.ensemble.accuracy.value) for r in runs], 0
            )
            cells.append("{:.3f} / {:.3f}".format(*means))
        default = " (default)" if choice is Recipe().balancing else ""
        what = f"Balancing by {choice.value}{default}: macro-F1 / accuracy, {len(seeds)} seeds"
        yield Figure(what, "Typology {}; US {}".format(*cells))


def shap_precision(quick):
    X, y = arrays(TYPOLOGY, quick)
    recipe, walks = Recipe(seed=SEED), classifier.affordable_walks(*X.shape)
    checked = cross_validate(X, y, recipe).result
    categorical = np.zeros(X.shape[1], dtype=bool)
    model = classifier.train(X, y, categorical, checked, recipe=recipe, walk_count=walks)
    rows = X[::20]
    ours = classifier.classify(model, rows)
    long_run = timed(
        lambda: explain(model.ensemble.probabilities, rows, Walks.draw(X, SEED))
    ).result
    reference = np.array([long_run[label].values[row] for row, label in enumerate(ours.predicted)])
    r2 = 1 - np.mean((ours.contributions - reference) ** 2) / reference.var()
    leading = zip(ours.contributions.argsort()[:, -3:], reference.argsort()[:, -3:], strict=True)
    shared = np.mean([np.isin(mine, theirs) for mine, theirs in leading])
    what = f"SHAP from the default {walks} walks against {len(X):,}, on {len(rows)} communes"
    yield Figure(what, f"R2 {r2:.3f}; {shared:.0%} of the three main reasons agree")
