"""Small GeoDataFrames, in metres from a place where the CRS is true to scale."""

import geopandas as gpd
import numpy as np
import shapely

CRS, ORIGIN = "EPSG:4549", np.array([500_000, 3_100_000])


def points(*xy, **columns):
    return gpd.GeoDataFrame(columns, geometry=shapely.points(np.array(xy) + ORIGIN), crs=CRS)


def lines(*paths, **columns):
    shapes = [shapely.LineString(np.array(path) + ORIGIN) for path in paths]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=CRS)
