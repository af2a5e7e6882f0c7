"""Awkward values: gaps, numbers as text, spellings of labels, odd names, and poor predictors."""

import numpy as np
import pytest

from support.in_qgis import cells, drawn, legend, report_text
from support.matrix import (
    COUNT,
    Villages,
    assert_complete,
    assert_same,
    baseline,
    county,
    each,
    has,
    named,
    reads_numbers,
)

WIDE = {ord(character): ord(character) + 0xFEE0 for character in "0123456789.-"}


def with_extra_rows(subject, values):
    """The county, and one more village for each value, which its first number field takes."""
    villages = county().take([*range(COUNT), *range(len(values))])
    villages.xy[COUNT:] += 300
    villages.columns["code"][COUNT:] = [f"gap{row}" for row in range(len(values))]
    villages.columns[subject.numbers[0]][COUNT:] = values
    return villages


@each(reads_numbers)
def test_gaps_are_never_read_as_zero(subject):
    outcome = subject.run(subject.layer(with_extra_rows(subject, [None, np.nan, np.inf])))
    expected = baseline(subject.name)
    if subject.takes_gaps:
        zeros = subject.run(subject.layer(with_extra_rows(subject, [0.0, 0.0, 0.0])))
        nulls = subject.run(subject.layer(with_extra_rows(subject, [None, None, None])))
        assert_same(outcome, nulls, text=subject.name != "cleanoutliers")
        assert not subject.per_feature or "Left out" not in outcome.note("gap0")
        with pytest.raises(AssertionError):
            assert_same(outcome, zeros)
        return
    assert_same(outcome, expected)
    if subject.per_feature:
        for code in ("gap0", "gap1", "gap2"):
            assert f"no value in {subject.numbers[0]}" in outcome.note(code)
            assert {outcome.column(name)[code] for name in expected.result_fields} == {None}
        assert f"“{subject.numbers[0]}”: 3" in outcome.log.text


@each(reads_numbers)
def test_numbers_as_text_give_the_clean_result(subject):
    spellings = [
        lambda v: f" {v} ",
        lambda v: str(v).replace(".", ","),
        lambda v: f"{v:,}".replace(",", " "),
        lambda v: f"{v}%",
        lambda v: str(v).translate(WIDE),
    ]
    gaps = ["NA", "NULL", "-", "无"]
    clean = with_extra_rows(subject, [None] * 4)
    typed = {
        name: [
            gaps[row % 4] if value is None else spellings[row % 5](value)
            for row, value in enumerate(clean.columns[name])
        ]
        for name in subject.numbers
    }
    expected = subject.run(subject.layer(clean)) if subject.takes_gaps else baseline(subject.name)
    assert_same(subject.run(subject.layer(clean.changed(**typed))), expected)


@each(reads_numbers)
@pytest.mark.parametrize("texts", [("1,234", "987"), ("35%", "0.35")], ids=["comma", "percent"])
def test_an_ambiguous_column_is_named(subject, texts):
    name = subject.numbers[0]
    villages = county().changed(**{name: texts * (COUNT // 2)})
    shown = subject.fixed_fields.get(name, name)
    assert f"“{shown}” is ambiguous" in subject.refusal(subject.layer(villages))


@each(reads_numbers)
def test_other_text_in_a_number_field(subject):
    name = subject.numbers[0]
    typed = [str(value) for value in county().columns[name]]
    typed[5] = "约三成"
    layer = subject.layer(county().changed(**{name: typed}))
    if subject.name == "cleanoutliers":
        outcome = subject.run(layer, CHANGES="TEMPORARY_OUTPUT")
        assert outcome.column(name)["v5"] is None
        assert "约三成" in cells(outcome.results["CHANGES"], "original")
    else:
        message = subject.refusal(layer)
        assert "feature 6 has “约三成”" in message and "Clean outliers" in message


@each(lambda subject: subject.labels or "GROUP" in subject.chosen)
def test_spellings_of_a_label_are_one_class(subject):
    def respelled(name):
        spellings = {0: str.upper, 1: " {} ".format}
        return [spellings.get(row % 5, str)(v) for row, v in enumerate(county().columns[name])]

    villages = county().changed(kind=respelled("kind"), town=respelled("town"))
    assert_same(subject.run(subject.layer(villages)), baseline(subject.name))


@each(named("classifysettlements"))
def test_number_labels_come_back_as_they_were(subject):
    number = {"Core": 1, "Fringe": 2, "搬迁": 5}
    villages = county().changed(kind=[number[kind] for kind in county().columns["kind"]])
    predicted = subject.run(subject.layer(villages)).column("class_pred")
    assert predicted == {
        k: number[v] for k, v in baseline(subject.name).column("class_pred").items()
    }


@each(has("PREDICTORS", "TARGET"))
def test_the_target_among_the_predictors_is_refused(subject):
    target = subject.chosen["TARGET"]
    message = subject.refusal(subject.layer(county()), PREDICTORS=["a", target])
    assert f"“{target}” is the target" in message


@each(lambda subject: "TARGET" in subject.chosen and subject.name != "summarizeclasses")
def test_a_target_with_one_value_is_refused(subject):
    villages = county().changed(y=[3.0] * COUNT, kind=["Core"] * COUNT)
    assert "at least 2 different values" in subject.refusal(subject.layer(villages))


@each(named("spatialregression", "gwr", "mgwr"))
@pytest.mark.parametrize("fault", ["constant", "duplicated", "collinear"])
def test_a_linear_model_refuses_a_redundant_predictor_by_name(subject, fault):
    a, b = (np.array(county().columns[name]) for name in "ab")
    c = {"constant": a * 0 + 4, "duplicated": a, "collinear": 2 * a - b}[fault]
    assert "“c”" in subject.refusal(subject.layer(county().changed(c=c)))


@each(lambda subject: subject.takes_gaps and "PREDICTORS" in subject.declared)
def test_a_learner_copes_with_redundant_predictors(subject):
    villages = county().changed(b=county().columns["a"], c=[4.0] * COUNT)
    outcome = subject.run(subject.layer(villages))
    # Only a predictor that raises the probability is given as a further reason.
    assert_complete(outcome, baseline(subject.name), but=("reason_2", "reason_3"))
    assert "“c” is constant" in outcome.log.text


@each(named("gwr", "mgwr", "gwxgboost"))
def test_a_locally_constant_indicator(subject):
    villages = county()
    outcome = subject.run(subject.layer(villages.changed(c=(villages.xy[:, 0] > 4000) * 1)))
    assert_complete(outcome, baseline(subject.name))
    assert subject.name == "gwxgboost" or "“c”" in outcome.log.text


@each()
def test_thirty_rows(subject):
    villages = county().take(range(0, 60, 2))
    assert_complete(subject.run(subject.layer(villages)), baseline(subject.name))


@each(named("classifysettlements"))
@pytest.mark.parametrize("members", [1, pytest.param(3, marks=pytest.mark.matrix)])
def test_a_tiny_class(subject, members):
    kinds = ["Rare"] * members + county().columns["kind"][members:]
    outcome = subject.run(subject.layer(county().changed(kind=kinds)))
    assert 0.4 < outcome.results["CV_ACCURACY"] <= 1
    assert outcome.column("class_final")["v0"] == "Rare"
    assert "Rare" in outcome.log.text


@each(always=True)
def test_odd_names_and_labels_work_and_stay_text(subject, tmp_path):
    odd = {"a": "面积[亩]", "b": "a b", "c": "a_b", "y": '<script>"it\'s" $x_{1}$ [% 1 %]'}
    odd = {} if subject.fixed_fields else odd
    hostile = {"Core": 'Core\'s "<script>"', "Fringe": "Fringe\\ [% 1 %]"}
    villages = county().changed(kind=[hostile.get(kind, kind) for kind in county().columns["kind"]])
    villages = Villages({odd.get(k, k): v for k, v in villages.columns.items()}, villages.xy)
    chosen = {
        name: [odd.get(v, v) for v in value] if isinstance(value, list) else odd.get(value, value)
        for name, value in subject.chosen.items()
    }
    folder = tmp_path / "村 庄"
    folder.mkdir()
    files = {"OUTPUT": folder / "结果 1.gpkg", "REPORT": folder / "报告 1.html"}
    outcome = subject.run(subject.layer(villages, name="<script>"), **chosen, **files)

    expected = baseline(subject.name)
    # The order of rows follows the fields' names, so seeded methods may draw other folds.
    if "SEED" not in subject.declared:
        assert outcome.numbers == pytest.approx(expected.numbers)
    assert outcome.numbers.keys() == expected.numbers.keys()
    assert "<script" not in files["REPORT"].read_text(encoding="utf-8")
    assert "“<script>”" in report_text(files["REPORT"])
    if "PREDICTORS" in chosen:
        # In the settings, and wherever the report speaks of single predictors.
        mentions = report_text(files["REPORT"]).count("面积[亩]")
        assert mentions >= (1 if subject.name == "spatialvalidation" else 2)
    if subject.per_feature:
        assert len(legend(files["OUTPUT"])) > 1
        assert drawn(files["OUTPUT"]) == COUNT
