"""How much of what every registry needs has been recorded, by site and year."""

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Population

ITEMS = {
    "Onset": "have an onset date",
    "Diagnosis": "have a diagnosis date (CIS and RIS are not counted)",
    "Course": "have a course, in their details or at a visit up to that year",
    "EDSS": "have an EDSS in that year",
}


def completeness(population: Population) -> pl.DataFrame:
    """`site`, `year`, `item`, and how many of the `patients` seen in that year have it `recorded`.

    Patients count at their own site. Controls and people with another disease are left out.
    """
    return ask(
        population,
        """WITH years AS (
               SELECT patient_id, year(date)::INT AS year, count(edss) > 0 AS has_edss,
                      arg_max(course, date) AS visit_course
               FROM visits JOIN follow_up USING (patient_id) JOIN extract_dates ON true
               WHERE date BETWEEN first_visit AND extract_date GROUP BY ALL
           ), seen AS (
               SELECT *, arg_max(visit_course, year) OVER so_far AS last_course,
                      stated_course(course, last_course) AS known_course
               FROM years JOIN patients USING (patient_id)
               WINDOW so_far AS (PARTITION BY patient_id ORDER BY year)
           ), judged AS (
               SELECT own.site, year, unnest($items) AS item, unnest([
                   if(known_course = 'RIS', NULL, onset_date IS NOT NULL),
                   if(known_course IN ('CIS', 'RIS'), NULL, diagnosis_date IS NOT NULL),
                   nullif(known_course, 'MS') IS NOT NULL,
                   has_edss
               ]) AS is_recorded
               FROM seen JOIN patient_details own USING (patient_id)
               WHERE has_ms(known_course) OR known_course = 'RIS'
           )
           SELECT site, year, item, count(*) FILTER (is_recorded) AS recorded, count(*) AS patients
           FROM judged WHERE is_recorded IS NOT NULL GROUP BY ALL ORDER BY ALL""",
        items=list(ITEMS),
    )
