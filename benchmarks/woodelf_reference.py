"""Runs in woodelf's own environment: explains a folder's forest, and prints the seconds taken."""

import pickle
import sys
import time
from pathlib import Path


def explain(folder: Path) -> float:
    import numpy as np
    import pandas as pd
    from sklearn.base import clone
    from woodelf import WoodelfExplainer

    forest, x = pickle.loads((folder / "forest.pickle").read_bytes())
    explainer, rows = WoodelfExplainer(forest), pd.DataFrame(x).add_prefix("x")
    # Warmed up as Ranvier's is, on a small tree so that nothing of the timed one is prepared.
    small = clone(forest).set_params(max_depth=3).fit(x, np.arange(len(x)) % 2)
    WoodelfExplainer(small).shap_values(rows, verbose=False)
    started = time.perf_counter()
    values = explainer.shap_values(rows, verbose=False)
    seconds = time.perf_counter() - started
    np.save(folder / "shap.npy", values)
    return seconds


if __name__ == "__main__":
    print(explain(Path(sys.argv[1])))
