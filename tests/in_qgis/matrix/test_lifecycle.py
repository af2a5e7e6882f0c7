"""Limits on features and fields."""

import pytest

from support.in_qgis import run
from support.matrix import Villages, county, each, has


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    """It claims a billion features and holds 64, so only a check before reading can refuse it."""
    path = tmp_path_factory.mktemp("limit") / "endless.vrt"
    source = run("native:savefeatures", INPUT=county().layer(), OUTPUT=path.with_suffix(".gpkg"))
    path.write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="endless">'
        f"<SrcDataSource>{source['FILE_PATH']}</SrcDataSource>"
        "<FeatureCount>1000000000</FeatureCount></OGRVRTLayer></OGRVRTDataSource>"
    )
    return path


@each(always=True)
def test_too_many_features_are_refused_unread(subject, endless):
    message = subject.refusal(endless)
    assert "1,000,000,000 features" in message
    assert f"limit is {subject.declaration.settings.limit.rows:,}" in message


@each(lambda subject: has("PREDICTORS")(subject) or "FIELDS" in subject.chosen, always=True)
def test_too_many_fields_are_refused(subject):
    limit = subject.declaration.settings.limit.fields
    many = {f"x{number}": county().columns["a"] for number in range(limit + 1)}
    villages = Villages({**county().columns, **many}, county().xy)
    chosen = {name: list(many) for name in ("PREDICTORS", "FIELDS") if name in subject.chosen}
    assert f"the limit is {limit}" in subject.refusal(subject.layer(villages), **chosen)
