"""Any scikit-learn estimator or pipeline as a model."""
