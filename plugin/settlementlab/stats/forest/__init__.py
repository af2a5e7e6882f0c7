"""A regression forest made for thousands of small refits, its tuning and its SHAP values."""
