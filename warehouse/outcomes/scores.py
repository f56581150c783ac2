"""A cohort's EDSS scores and relapses as arrays, so that every patient is searched at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from warehouse.database import Database

# Patients are laid end to end on one axis of days, too far apart for any window to span two.
DAYS_APART = 1_000_000
# pymsprog's default, for both baselines and confirming visits.
RELAPSE_SETTLES_DAYS = 30
# pymsprog's default window around a worsening, in which a relapse rules out PIRA.
RELAPSE_BEFORE_DAYS, RELAPSE_AFTER_DAYS = 90, 30
EDSS_OF_DEATH = 10

SCORES_NEED = (
    *("visits", "relapses", "patients", "patient_details"),
    *("store.contacts", "observation", "extract_dates"),
)
"""The tables that `Scores.read` reads."""

PATIENT_NUMBERS = """
    SELECT patient_id, row_number() OVER (ORDER BY patient_id) AS patient
    FROM patient_details WHERE cohort = $cohort"""
SCORES = f"""
    WITH people AS MATERIALIZED (
        SELECT patient_id, patient, first_visit, last_visit, score.from_date, score.to_date,
               relapse.kind IS NOT NULL AS relapses_observed, relapse.site_from_date,
               relapse.site_to_date
        FROM store.contacts JOIN ({PATIENT_NUMBERS}) USING (patient_id)
        LEFT JOIN (FROM observation WHERE kind = 'edss') score USING (cohort, patient_id)
        LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (cohort, patient_id)
        WHERE cohort = $cohort
    )
    SELECT patient, patient * {DAYS_APART} + (date - DATE '1900-01-01') AS day,
           date, edss, pyramidal_fs, date_precision IS NOT DISTINCT FROM 'year' AS year_only,
           from_date AS observed_from,
           coalesce(date BETWEEN from_date AND to_date, false) AS observed,
           relapses_observed AND site_recorded_by(site_from_date, date - {RELAPSE_BEFORE_DAYS})
               AND site_recorded_until(site_to_date, date + {RELAPSE_AFTER_DAYS}) AS relapses_known
    FROM visits JOIN people USING (patient_id)
    WHERE cohort = $cohort AND date BETWEEN first_visit AND last_visit AND edss IS NOT NULL
    ORDER BY day"""
PATIENTS = """
    SELECT patient_id, course, left_on IS NOT NULL AS has_left, extract_date
    FROM patient_details
    LEFT JOIN patients USING (cohort, patient_id) LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort ORDER BY patient_id"""
RELAPSES = f"""
    SELECT origin + (date - DATE '1900-01-01') AS day,
           origin + (period::DATE - DATE '1900-01-01') AS earliest,
           origin + ((period + span)::DATE - DATE '1900-01-02') AS latest
    FROM (
        SELECT patient * {DAYS_APART} AS origin, date,
               date_trunc(coalesce(date_precision, 'day'), date) AS period,
               ('1 ' || coalesce(date_precision, 'day'))::INTERVAL AS span
        FROM relapses JOIN ({PATIENT_NUMBERS}) USING (patient_id)
        LEFT JOIN extract_dates USING (cohort)
        WHERE cohort = $cohort AND date <= counted_until(extract_date, stated)
    ) ORDER BY day"""


@dataclass(frozen=True)
class Scores:
    """Scored visits by patient and date. A position is a row of `visits`; -1 is no visit."""

    visits: pl.DataFrame
    patients: pl.DataFrame
    relapses: pl.DataFrame
    """Each onset's `day`, and the `earliest` and `latest` that its date's precision allows."""

    @classmethod
    def read(cls, db: Database, cohort: str) -> "Scores":
        return cls(*(db.frame(sql, cohort=cohort) for sql in (SCORES, PATIENTS, RELAPSES)))

    @cached_property
    def day(self) -> np.ndarray:
        return self.visits["day"].to_numpy()

    @cached_property
    def edss(self) -> np.ndarray:
        return self.visits["edss"].to_numpy()

    @cached_property
    def patient(self) -> np.ndarray:
        """Each visit's row of `patients`."""
        return self.visits["patient"].to_numpy() - 1

    @cached_property
    def last(self) -> np.ndarray:
        """The position of the last score of each visit's patient."""
        return self.patient.searchsorted(self.patient, "right") - 1

    @cached_property
    def relapses_so_far(self) -> np.ndarray:
        """The number of relapses up to each visit, counted over the whole cohort.

        The counts at two visits of a patient differ by the number of relapses between them.
        """
        return self.relapses["day"].to_numpy().searchsorted(self.day, "right")

    @cached_property
    def settled(self) -> np.ndarray:
        """Whether each visit is long enough after any relapse to show lasting disability."""
        last_onset = np.r_[0, self.relapses["day"].to_numpy()][self.relapses_so_far]
        return self.day - last_onset >= RELAPSE_SETTLES_DAYS

    @cached_property
    def first_settled(self) -> np.ndarray:
        """The position of each patient's first settled score, which is their first baseline."""
        settled = np.flatnonzero(self.settled)
        return settled[np.unique(self.patient[settled], return_index=True)[1]]

    @cached_property
    def observed(self) -> np.ndarray:
        """Whether each visit lies in its patient's observed time, and so counts in a rate."""
        return self.visits["observed"].to_numpy()

    @cached_property
    def died(self) -> np.ndarray:
        """Whether each score is an EDSS of 10 that no lower score follows. A later lower score
        shows that the 10 was a mistake."""
        return self.lowest_until(self.last) == EDSS_OF_DEATH

    def maybe_relapsed(self, days_before: int, days_after: int) -> np.ndarray:
        """Whether a relapse may have begun in the window around each visit."""
        earliest, latest = (self.relapses[end].sort().to_numpy() for end in ("earliest", "latest"))
        begun = earliest.searchsorted(self.day + days_after, "right")
        return begun > latest.searchsorted(self.day - days_before)

    def surely_relapsed(self, days_before: int) -> np.ndarray:
        """Whether a relapse began in the days up to each visit, however vague its date."""
        ordered = self.relapses.sort("latest")
        over = ordered["latest"].to_numpy().searchsorted(self.day, "right")
        return np.r_[0, ordered["earliest"].cum_max().to_numpy()][over] >= self.day - days_before

    def next_among(self, chosen: np.ndarray, from_days: int, to_days: int) -> np.ndarray:
        """The position of the first chosen visit within the given days after each visit, or -1."""
        positions = np.r_[np.flatnonzero(chosen), -1]
        found = positions[self.day[chosen].searchsorted(self.day + from_days)]
        return np.where((found >= 0) & (self.day[found] <= self.day + to_days), found, -1)

    def confirming(self, chosen: np.ndarray, from_days: int, to_days: int) -> np.ndarray:
        """The position of the visit that can confirm each score. It is `next_among`, except that an
        EDSS of 10 confirms itself."""
        later = self.next_among(chosen, from_days, to_days)
        return np.where(self.died, np.arange(len(later)), later)

    def lowest_until(self, stops: np.ndarray) -> np.ndarray:
        """The lowest score from each visit to its stop, both included. NaN without a stop."""
        return self._reduce(np.minimum, stops)

    def highest_until(self, stops: np.ndarray) -> np.ndarray:
        return self._reduce(np.maximum, stops)

    def _reduce(self, how: np.ufunc, stops: np.ndarray) -> np.ndarray:
        starts = np.arange(len(stops))
        # reduceat also reduces the gap between one stop and the next start; [::2] drops those.
        edges = np.c_[starts, np.maximum(stops, starts) + 1].ravel()
        return np.where(stops >= 0, how.reduceat(np.r_[self.edss, 0], edges)[::2], np.nan)

    def describe(self, positions: np.ndarray) -> pl.DataFrame:
        """The rows of `visits` at these positions, joined with their rows of `patients`."""
        return self.visits[positions].hstack(self.patients[self.patient[positions]])

    def dates(self, positions: np.ndarray) -> pl.Series:
        return self.visits["date"].gather(pl.Series(positions).replace(-1, None))
