"""SHAP algorithms that belong to no study."""
