"""The standard cases on the public test data."""

from dataclasses import dataclass

from . import data_path


@dataclass(frozen=True)
class Case:
    file: str
    target: str
    predictors: list[str]

    @property
    def parameters(self):
        layer = str(data_path(self.file))
        return {"INPUT": layer, "TARGET": self.target, "PREDICTORS": self.predictors}

    def frame(self):
        """The layer as a GeoDataFrame. Not for use in QGIS's Python, which has no geopandas."""
        import geopandas

        return geopandas.read_file(data_path(self.file))

    def arrays(self):
        """Centroids, predictors and numeric target of the rows that have no gap."""
        frame = self.frame().dropna(subset=[self.target, *self.predictors])
        xy = frame.centroid.get_coordinates().to_numpy()
        return xy, frame[self.predictors].to_numpy(float), frame[self.target].to_numpy(float)


def _case(file, target, predictors):
    return Case(file, target, predictors.split())


MASSIF = "massif_central_sud.gpkg"
US_COUNTIES = "us_counties_rural_atlas.gpkg"
_SITE = """elev_m dist_town_km area_km2 density_2014 road_density km_residential best_road
    shop_types pct_female"""

AGEING = _case(MASSIF, "mean_age", _SITE)
DECLINE = _case(MASSIF, "log_pop_ratio_1968_2014", _SITE)
US_DECLINE = _case(
    US_COUNTIES,
    "PopChangeRate1020",
    """PctEmpAgriculture PctEmpManufacturing PctEmpMining PctEmpGovt UnempRate2010
    Ed5CollegePlusPct Median_HH_Inc_ACS Poverty_Rate_ACS OwnHomePct ForeignBornPct AvgHHSize
    Age65AndOlderPct2020""",
)
TYPOLOGY = _case(
    MASSIF,
    "settlement_type",
    """elev_m area_km2 dist_town_km pop_2014 pop_chg_1999_2014 density_2014 mean_age pct_female
    median_income household_size shops shop_types
    has_bakery has_grocery has_butcher has_supermarket has_fuel
    road_density best_road it_firms
    vacancy_pct_2025""",
)
US_TYPOLOGY = _case(
    US_COUNTIES,
    "econ_type",
    """PctEmpAgriculture PctEmpMining PctEmpConstruction PctEmpManufacturing PctEmpTrade
    PctEmpTrans PctEmpInformation PctEmpFIRE PctEmpServices PctEmpGovt""",
)
# Analyses take the logarithm of the price.
HOUSES = _case("lucas_house.gpkg", "price", "age TLA lotsize rooms baths")
GEORGIA = _case("georgia_points.gpkg", "PctBach", "PctRural PctPov PctBlack")
GEORGIA_MULTISCALE = _case("georgia_points.gpkg", "PctBach", "PctFB PctBlack PctRural")
