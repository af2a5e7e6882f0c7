import pytest

from settlementlab.data.result_names import runs_with, shap_runs


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            "a shap_a shap_pop_2014 shap_location shap_base",
            {"shap_a": "a", "shap_pop_2014": "pop_2014"},
        ),
        ("rf_shap_a rf_shap_base shape_area", {"rf_shap_a": "a"}),
        ("shap_a_2 shap_location_2 shap_base_2", {"shap_a_2": "a"}),
        ("SHAP_ELEVA SHAP_LOCAT SHAP_BASE", {"SHAP_ELEVA": "ELEVA"}),
        ("shap_面积 shap_location", {"shap_面积": "面积"}),
    ],
    ids=["plain", "prefix", "suffix", "shapefile", "base deleted"],
)
def test_the_shap_fields_of_one_run_are_found(names, expected):
    assert [run.shap_fields() for run in shap_runs(names.split())] == [expected]


@pytest.mark.parametrize(
    ("names", "count"),
    [
        ("a shape_area Shape_Leng", 0),
        ("shap_a shap_base shap_a_2 shap_base_2", 2),
        ("shap_a shap_base shap_a_2 shap_base_", 2),
        ("shap_a shap_base rf_shap_a rf_shap_base", 2),
    ],
)
def test_runs_are_counted(names, count):
    assert len(shap_runs(names.split())) == count


def test_a_residual_leads_to_its_own_prediction():
    names = [
        "km_residential",
        "predicted",
        "residual",
        "error_pred",
        "error_resi",
        "predicted_2",
        "residual_2",
    ]
    found = [run.field("predicted") for run in runs_with("residual", names)]
    assert found == ["predicted", "error_pred", "predicted_2"]


def test_names_cut_to_the_same_letters_are_ambiguous():
    names = ["predicted", "predicted_", "residual", "predicte~1", "residual_2"]
    assert [run.is_ambiguous("predicted") for run in runs_with("residual", names)] == [False, True]
