# QGIS for development and tests. scripts/env adds the version, from QGIS_VERSION.
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.13
  - qgis
  - pip
