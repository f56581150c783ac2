"""The method that compares two drugs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ranvier.interface.base import Folder, Result, in_home
from ranvier.interface.publishing import html_path

if TYPE_CHECKING:
    from warehouse.intervals import Estimate
    from warehouse.read.drug_comparison.comparing import DrugComparison


@dataclass(frozen=True, kw_only=True)
class CompareResult(Result):
    """The weighted ratios of the drug over its comparator, as started. A withheld ratio is None."""

    relapse_rate_ratio: "Estimate | None"
    worsening_hazard_ratio: "Estimate | None"
    withheld: list[str]
    warnings: list[str]
    details: "DrugComparison" = field(repr=False)
    """The patients, checks, crude ratios, curves and the ratios while on the drug."""

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        from warehouse.read.drug_comparison.output import as_dict

        return as_dict(self.details)


class Comparing(Folder):
    @in_home("Comparing the drugs")
    def compare(
        self,
        drug: str,
        comparator: str,
        cohort: str,
        *,
        group: str | None = None,
        years: int = 2,
        out: str | Path | None = None,
        exact: bool = False,
    ) -> CompareResult:
        """Compare two drugs, or the tiers high and moderate. `out` names an HTML report."""
        from warehouse.read.drug_comparison.arms import find_arms
        from warehouse.read.drug_comparison.comparing import compare_drugs
        from warehouse.read.drug_comparison.effects import RELAPSES, WORSENING
        from warehouse.read.drug_comparison.output import as_lines
        from warehouse.read.groups import find_population
        from warehouse.read.releases import own_settings_of

        path = None if out is None else html_path(out)
        population = find_population(cohort, group)
        with own_settings_of(population):
            arms = find_arms(drug, comparator)
        found = compare_drugs(population, arms, years)
        messages = ["These patients are simulated."] * population.simulated + as_lines(found)
        if path:
            from dashboard.reports.drug_comparison import drug_comparison_report
            from warehouse.home import write_output
            from warehouse.read.disclosure import EXACT, ROUNDED

            write_output(
                path, drug_comparison_report(population, found, EXACT if exact else ROUNDED)
            )
            caution = " Its counts are exact, so it is not for publication." if exact else ""
            messages.append(f"Wrote {path}.{caution}")
        return CompareResult(
            messages=messages,
            relapse_rate_ratio=found.ratio(RELAPSES),
            worsening_hazard_ratio=found.ratio(WORSENING),
            withheld=found.withheld(),
            warnings=found.warnings,
            details=found,
        )
