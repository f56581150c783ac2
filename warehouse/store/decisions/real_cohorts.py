"""The names under which decisions about a real cohort are kept.

Decisions outlive an undo or a restore, after which the name may be a simulated cohort's, and anyone
may open one of those. A group or a data query need not name a patient, so this is noted beside it.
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
