"""Runs every benchmark, each in a process of its own."""

import subprocess
import sys

NAMES = (
    "startup",
    "every_feature",
    "cis",
    "ocb",
    "oct",
    "treatment",
    "booster",
    "forest_shap",
    "worsening",
    "drug_comparison",
    "drug_comparison_coverage",
    "watchlist",
    "conformal",
    "course",
    "prognosis",
    "databases",
    "registry",
    "scale",
    "kills",
)

for name in NAMES:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
