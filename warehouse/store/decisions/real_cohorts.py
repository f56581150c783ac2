"""The names of the real cohorts about which decisions are kept.

Decisions survive an undo or a restore. The same name could then be used for a simulated cohort,
which anyone may open, and would show those decisions. A group or a data query need not name a
patient, so its ids cannot show that it is real. That fact is recorded here instead.
"""

from warehouse.errors import UserError
from warehouse.store.decisions.durable import DurableStore
from warehouse.store.decisions.durable_tables import DurableTable, Transaction

DURABLE = DurableTable("real_cohorts", {"cohort": str}, key=("cohort",))


def note(store: Transaction, cohort: str) -> None:
    store.append(DURABLE, {"cohort": cohort})


def has_real_decisions(cohort: str) -> bool:
    return cohort in DurableStore().frame(DURABLE)["cohort"]


def require_no_real_decisions(cohort: str) -> None:
    if has_real_decisions(cohort):
        raise UserError(
            f"Reviews, groups or data queries about real patients are still kept for '{cohort}', "
            "so simulated ones cannot go there. Use another name, or `ranvier drop` it first."
        )
