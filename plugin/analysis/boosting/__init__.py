"""Geographically weighted XGBoost. docs/methods/boosting.md describes the method."""
