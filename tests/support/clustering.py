"""The clustering workflow's case on the synthetic demo county, as in its tutorial."""

REPORTS = (
    "REPORT",
    "DENSITY_REPORT",
    "SCREENING_REPORT",
    "FOREST_REPORT",
    "VALIDATION_REPORT",
    "GROUP_REPORT",
    "REGRESSION_REPORT",
    "GWR_REPORT",
    "MGWR_REPORT",
)


def demo_inputs(demo):
    """`demo` has the results of `demodata`."""
    return {
        "INPUT": demo["OUTPUT"],
        "PREDICTORS": ["farmland", "tourism", "town_gdp", "town_urban"],
        "GROUP": "township",
        "UPPER_GROUP": "district",
        "RIVER_FIELD": "order",
        "EVENTS": demo["HAZARDS"],
        **{name: demo[name] for name in ("DEM", "RIVERS", "ROADS", "CITIES")},
    }
