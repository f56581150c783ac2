"""Training the treatment study on the paper's number of draws, and what the run found."""

from benchmarks.harness import fresh_home, ranvier, report
from warehouse.intervals import Estimate
from warehouse.read.adhoc import run_query

DRAWS = 10_000


def main(draws: int = DRAWS) -> None:
    with fresh_home():
        ranvier("simulate", "treatment", "--cohort", "sim", "--patients", draws)
        shares = run_query("FROM utilities")["best_treatment"].value_counts(normalize=True)
        report("Best option", dict(shares.rows()), "high dose in 60-68%, low dose rarest")

        report("train treatment", ranvier("train", "treatment", "--cohort", "sim"), "600 s")
        for row in run_query("FROM leaderboard WHERE metric = 'accuracy'").to_dicts():
            report(
                f"Accuracy, {row['title']}",
                str(Estimate(row["value"], row["ci_low"], row["ci_high"])),
            )
        called = run_query("FROM predictions WHERE is_champion")["predicted"].value_counts()
        report("The champion's calls", dict(called.rows()), "all three classes")

        searches = run_query(
            """SELECT fold, (details ->> '$.search.proved_optimal')::BOOLEAN,
                      (details ->> '$.search.cost')::DOUBLE,
                      (details ->> '$.search.cart_cost')::DOUBLE
               FROM store.model_details WHERE model = 'optimal_tree' ORDER BY fold"""
        )
        for fold, proved, cost, cart_cost in searches.rows():
            measured = f"{cost:.4f}, {'proved' if proved else 'NOT proved'} optimal"
            report(f"Training cost, fold {fold}", measured, f"at most CART's {cart_cost:.4f}")

        gains = run_query(
            """SELECT noise_sd, difference AS value, difference_low AS ci_low,
                      difference_high AS ci_high
               FROM robustness_comparisons WHERE model = 'robust_tree' AND noise_sd IN (0, 3)"""
        )
        for row in gains.to_dicts():
            what = f"Robust minus plain training at {row['noise_sd']:g} standard deviations"
            report(what, format(Estimate(row["value"], row["ci_low"], row["ci_high"]), "+.3f"))


if __name__ == "__main__":
    main()
