from itertools import permutations

import numpy as np
import pytest
from joblib import parallel_config
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.svm import SVC

from settlementlab.protocol import wire
from settlementlab.protocol.errors import Refusal
from settlementlab.stats.folds import stratified_folds
from settlementlab.tools.classifysettlements import learners, metrics, validation
from settlementlab.tools.classifysettlements.balancing import Balancing, row_weights, smote
from settlementlab.tools.classifysettlements.classifier import (
    classify,
    conformal_sets,
    conformal_threshold,
    train,
)
from settlementlab.tools.classifysettlements.ensemble import Recipe, choose_members
from settlementlab.tools.classifysettlements.predictors import Forest
from settlementlab.tools.classifysettlements.shapley import Walks, explain, representative_rows
from settlementlab.tools.classifysettlements.storage import from_state, to_state

CATEGORICAL = np.array([False, False, True, False, False])


def villages(rows, seed=0):
    """Class follows columns 0 and 2. Column 1 has gaps, 3 is 0/1, and 4 is noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    X[:, 2], X[:, 3] = rng.integers(4, size=rows), rng.integers(2, size=rows)
    X[rng.random(rows) < 0.2, 1] = np.nan
    y = np.where(X[:, 2] == 1, 2, X[:, 0] + rng.normal(0, 0.6, rows) > 0.4)
    return X, y


def fitted(X, y, recipe):
    checked = validation.validate(X, y, CATEGORICAL, stratified_folds(y, 3, 0), recipe=recipe)
    return checked, train(X, y, CATEGORICAL, checked, recipe=recipe, walk_count=8)


@pytest.fixture(scope="module")
def all_seven():
    return fitted(*villages(300), Recipe(members=7))


def test_scores_equal_scikit_learn_and_scipy():
    given, predicted = np.random.default_rng(0).integers(4, size=(2, 90))
    predicted[predicted == 3] = 0
    scores = metrics.score_classes(metrics.confusion_matrix(given, predicted, 4), seed=0)
    expected = np.array(precision_recall_fscore_support(given, predicted, zero_division=0)[:3]).T
    for rates, row in zip(
        [*scores.by_class, scores.macro], [*expected, expected.mean(axis=0)], strict=True
    ):
        estimates = rates.precision, rates.recall, rates.f1
        assert [e.value for e in estimates] == pytest.approx(row)
        assert all(0 <= e.low <= e.value + 1e-12 and e.value <= e.high <= 1 for e in estimates)
    wilson = binomtest(int((given == predicted).sum()), 90).proportion_ci(method="wilson")
    assert (scores.accuracy.low, scores.accuracy.high) == pytest.approx(wilson, abs=1e-6)


def test_the_interval_of_macro_f1_covers_the_truth_and_doubts_a_small_perfect_score():
    truth = np.array([[50, 6, 4], [8, 18, 4], [3, 2, 5]]) / 100
    drawn = np.random.default_rng(0).multinomial(200, truth.ravel(), 200).reshape(-1, 3, 3)
    estimates = [metrics.score_classes(matrix.astype(float), 0).macro.f1 for matrix in drawn]
    assert 0.91 <= np.mean([e.low <= metrics.macro_f1(truth) <= e.high for e in estimates]) <= 0.99
    assert metrics.score_classes(np.diag([2.0, 1.0]), 0).macro.f1.low < 0.6


def test_members_are_weighted_by_their_share_of_the_scores():
    chosen = choose_members({"a": 0.5, "b": 0.8, "c": 0.1, "d": 0.7}, 3)
    assert chosen == pytest.approx({"b": 0.4, "d": 0.35, "a": 0.25})


def test_a_fold_has_no_say_in_its_own_members(monkeypatch):
    y, folds = np.arange(60) % 2, np.arange(60) // 20
    right, wrong = np.eye(2)[y], np.eye(2)[1 - y]
    # Better than "steady" overall, but only thanks to fold 0.
    lucky = np.where(((folds == 0) | (np.arange(60) % 20 < 10))[:, None], right, wrong)
    steady = np.where((np.arange(60) % 20 < 12)[:, None], right, wrong)
    candidates = {"lucky": lucky, "steady": steady}
    monkeypatch.setattr(validation, "_candidate_probabilities", lambda *_: candidates)
    checked = validation.validate(None, y, None, folds, recipe=Recipe(members=1))
    assert [list(weights) for weights in checked.fold_weights] == [["steady"], ["lucky"], ["lucky"]]
    assert list(checked.weights) == ["lucky"]
    assert checked.ensemble.accuracy.value == pytest.approx(32 / 60)


@pytest.mark.parametrize("balancing", [Balancing.SMOTE, Balancing.MILD_WEIGHTS])
def test_random_imbalanced_labels_score_at_chance(balancing):
    X, _ = villages(400)
    y = np.random.default_rng(1).choice(4, size=400, p=[0.54, 0.26, 0.14, 0.06])
    recipe = Recipe(balancing=balancing)
    checked = validation.validate(X, y, CATEGORICAL, stratified_folds(y, 3, 0), recipe=recipe)
    assert checked.ensemble.macro.recall.value == pytest.approx(0.25, abs=0.06)
    assert checked.ensemble.accuracy.value <= checked.scores["majority"].accuracy.value + 0.02
    assert not checked.beats_chance


def test_claimed_accuracy_and_coverage_hold_on_new_rows(all_seven):
    checked, model = all_seven
    X, y = villages(3000, seed=1)
    probabilities = model.ensemble.probabilities(X)
    claimed = checked.ensemble.accuracy
    assert checked.beats_chance
    assert 0.8 < claimed.low < (probabilities.argmax(axis=1) == y).mean() < claimed.high
    assert (
        0.87 < conformal_sets(probabilities, model.set_threshold)[np.arange(3000), y].mean() < 0.95
    )


def test_conformal_threshold_has_the_finite_sample_correction():
    assert conformal_threshold(np.arange(1, 100) / 100) == 0.10
    assert conformal_threshold(np.linspace(0.5, 1, 8)) == 0


def test_the_ninety_ten_split_scores_only_a_tenth_that_trains_nothing():
    X, y = villages(100)
    folds = validation.split_ninety_ten(y, 2, seed=0)
    aside = folds == validation.SET_ASIDE
    first = validation.validate(X, y, CATEGORICAL, folds, recipe=Recipe())
    changed = validation.validate(X, np.where(aside, 0, y), CATEGORICAL, folds, recipe=Recipe())
    assert first.ensemble.confusion.sum() == aside.sum() == 10
    np.testing.assert_array_equal(first.held_out, changed.held_out)


@pytest.mark.filterwarnings("ignore:Only one sample")
@pytest.mark.parametrize("balancing", [Balancing.SMOTE, Balancing.MILD_WEIGHTS])
def test_thirty_rows_with_a_class_of_one(balancing):
    X, _ = villages(30)
    y = (X[:, 0] > 0).astype(int)
    y[0] = 2
    checked, _ = fitted(X, y, Recipe(balancing=balancing))
    np.testing.assert_allclose(checked.held_out.sum(axis=1), 1)
    assert all(checked.scores[name].accuracy.value > 0.6 for name in learners.LEARNERS)


def test_a_fold_that_leaves_one_class_is_refused():
    X, y = villages(40)
    with pytest.raises(Refusal, match="single class"):
        validation.validate(X, y % 2, CATEGORICAL, y % 2, recipe=Recipe())


@pytest.mark.parametrize("seed", range(5))
def test_smote_balances_invents_no_category_and_keeps_gaps(seed):
    X, y = villages(400, seed)
    X[:, 2] = np.random.default_rng(seed).choice([0, 3, 7], size=400)
    rows, labels = smote(X, y, np.nan_to_num(X), CATEGORICAL, seed)
    new, new_labels = rows[400:], labels[400:]
    np.testing.assert_array_equal(rows[:400], X)
    assert set(np.bincount(labels)) == {np.bincount(y).max()}
    assert set(new[:, 2]) <= {0, 3, 7} and set(new[:, 3]) <= {0, 1}
    assert np.isnan(new[:, 1]).mean() == pytest.approx(0.2, abs=0.1)
    assert not np.isin(new[:, 0], X[:, 0]).any()
    for label in set(new_labels):
        real, made = X[y == label, 0], new[new_labels == label, 0]
        assert real.min() <= made.min() and made.max() <= real.max()


def test_class_weights():
    y = np.repeat([0, 1], [90, 10])
    assert np.bincount(y, row_weights(y, Balancing.WEIGHTS)) == pytest.approx([50, 50])
    assert np.bincount(y, row_weights(y, Balancing.MILD_WEIGHTS)) == pytest.approx([75, 25])


@pytest.mark.parametrize("classes", [2, 3])
def test_plain_arrays_predict_as_scikit_learn_does(classes):
    X, y = villages(120)
    data = Recipe(balancing=Balancing.NONE).prepare(X, y % classes, CATEGORICAL)
    new = data.design.encoding.apply(villages(50, seed=1)[0])
    for name, peer in [
        ("forest", RandomForestClassifier(20, random_state=0)),
        ("logistic", LogisticRegression()),
    ]:
        ours = learners.LEARNERS[name](data, {"n_estimators": 20} if name == "forest" else {})
        peer.fit(data.design.filled, data.y, data.weights)
        np.testing.assert_allclose(ours.probabilities(new), peer.predict_proba(new.filled))
    margins = learners.LEARNERS["svm"](data, {}).margins(new.filled)[:, 1]
    expected = SVC().fit(data.design.filled, data.y == 1).decision_function(new.filled)
    np.testing.assert_allclose(margins / margins[0], expected / expected[0], atol=1e-8)


def test_with_every_order_and_start_the_walks_give_exact_shapley_values():
    import shap

    def probabilities(X):
        first = 1 / (1 + np.exp(X[:, 0] * X[:, 1] - X[:, 2] * X[:, 3] ** 2))
        return np.c_[first, 1 - first]

    background, X = np.random.default_rng(0).integers(-1, 3, size=(2, 5, 4)).astype(float)
    orders = np.array(list(permutations(range(4))))
    ours = explain(probabilities, X, Walks(np.repeat(background, 24, 0), np.tile(orders, (5, 1))))
    exact = shap.KernelExplainer(probabilities, background).shap_values(X, l1_reg=0, silent=True)
    np.testing.assert_allclose(np.dstack([e.values for e in ours]), exact, atol=1e-9)


def test_the_background_is_more_typical_than_a_random_one():
    X = np.random.default_rng(0).random((500, 8))
    chosen = X[representative_rows(X, np.zeros((500, 2)), 16)]
    error_at_random = X.std() / np.sqrt(16)
    assert np.sqrt(np.mean((chosen.mean(axis=0) - X.mean(axis=0)) ** 2)) < error_at_random / 3


def test_contributions_add_up_and_find_the_true_drivers(all_seven):
    result = classify(all_seven[1], villages(60, seed=2)[0])
    for label, explanation in enumerate(result.explanations):
        total = explanation.base + explanation.values.sum(axis=1)
        np.testing.assert_allclose(total, result.probabilities[:, label], atol=1e-9)
    assert set(result.explanations[0].ranking[:2]) == {0, 2}
    assert result.explanations[2].ranking[0] == 2


def test_unfamiliar_rows_are_marked_and_ordinary_ones_are_not(all_seven):
    model = all_seven[1]
    X, _ = villages(500, seed=3)
    X[0, 4], X[1, 1:], X[2, 2] = 30, np.nan, 1.5
    unfamiliar = model.familiarity.unfamiliar(X, model.ensemble.encoding)
    assert unfamiliar[:3].all() and unfamiliar.mean() < 0.04


def test_every_kind_of_member_survives_saving_whatever_the_rows_and_threads(all_seven):
    model = all_seven[1]
    X, _ = villages(40, seed=4)
    loaded = from_state(wire.decode(wire.encode(to_state(model))))
    before = classify(model, X)
    with parallel_config(backend="threading", n_jobs=2):
        after = classify(loaded, X[:10:-1])
    np.testing.assert_allclose(after.probabilities, before.probabilities[:10:-1], atol=1e-12)
    np.testing.assert_allclose(after.contributions, before.contributions[:10:-1], atol=1e-12)


def test_the_same_seed_gives_the_same_result_on_two_threads(all_seven):
    with parallel_config(backend="threading", n_jobs=2):
        again, _ = fitted(*villages(300), Recipe(members=7))
    np.testing.assert_allclose(again.held_out, all_seven[0].held_out, atol=1e-12)


@pytest.mark.parametrize("child", [0, 10**9])
def test_a_forest_with_a_loop_or_a_stray_node_is_not_loaded(all_seven, child):
    parts = vars(all_seven[1].ensemble.members["forest"]).copy()
    parts["children"] = parts["children"].copy()
    parts["children"][0, 1] = child
    with pytest.raises(ValueError, match="trees"):
        Forest(**parts)


def test_the_commonest_type_baseline_is_its_share_even_where_folds_follow_the_types():
    X, _ = villages(100)
    y = np.repeat([0, 1], [52, 48])
    checked = validation.validate(X, y, CATEGORICAL, np.arange(100) // 25, recipe=Recipe())
    assert checked.scores["majority"].accuracy.value == pytest.approx(0.52)
