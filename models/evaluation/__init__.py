"""How good a model is: cross-validation, intervals and robustness."""
