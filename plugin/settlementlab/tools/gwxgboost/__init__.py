"""The algorithm `gwxgboost`."""
