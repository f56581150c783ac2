"""How much of what every registry needs has been recorded, by site and year."""

import polars as pl

from warehouse.read.asking import ask
from warehouse.read.population import Population

ITEMS = {
    "Onset": "have an onset date",
    "Diagnosis": "have a diagnosis date (patients with CIS or RIS are left out)",
    "Course": "have a recorded course, for the patient or at a visit up to that year",
    "EDSS": "have an EDSS in that year",
}


def completeness(population: Population) -> pl.DataFrame:
    """`site`, `year`, `item`, and how many of the `patients` seen in that year have it `recorded`.

    Patients count at their own site. Controls and people with another disease are left out.
    """
    return ask(
        population,
        """WITH persons AS MATERIALIZED (
               -- Grouping and joining by a number is far quicker than by the id's text.
               SELECT patient_id, row_number() OVER ()::INT AS person, first_visit, own.site,
                      patients.course, onset_date IS NOT NULL AS has_onset,
                      diagnosis_date IS NOT NULL AS has_diagnosis
               FROM patients JOIN follow_up USING (patient_id)
               JOIN patient_details own USING (patient_id)
           ), years AS MATERIALIZED (
               SELECT person, year(date)::INT AS year, bool_or(edss IS NOT NULL) AS has_edss,
                      arg_max(visits.course, date) AS visit_course
               FROM visits JOIN persons USING (patient_id)
               WHERE date BETWEEN first_visit AND (SELECT extract_date FROM extract_dates)
               GROUP BY ALL
           ), stated AS NOT MATERIALIZED (
               FROM years WHERE visit_course IS NOT NULL
           ), carried AS (
               FROM stated
               UNION ALL
               SELECT person, gap.year, gap.has_edss, stated.visit_course
               FROM (FROM years WHERE visit_course IS NULL) gap
               ASOF LEFT JOIN stated USING (person, year)
           ), alike AS (
               -- Counting first leaves few rows to judge, not one for each patient's year.
               SELECT site, year, has_edss, course, visit_course, has_onset, has_diagnosis,
                      count(*) AS alike
               FROM carried JOIN persons USING (person) GROUP BY ALL
           ), judged AS (
               SELECT site, year, alike, unnest($items) AS item, unnest([
                   if(known_course = 'RIS', NULL, has_onset),
                   if(known_course IN ('CIS', 'RIS'), NULL, has_diagnosis),
                   nullif(known_course, 'MS') IS NOT NULL,
                   has_edss
               ]) AS is_recorded
               FROM (SELECT *, stated_course(course, visit_course) AS known_course FROM alike)
               WHERE has_ms(known_course) OR known_course = 'RIS'
           )
           SELECT site, year, item, sum(if(is_recorded, alike, 0)) AS recorded,
                  sum(alike) AS patients
           FROM judged WHERE is_recorded IS NOT NULL GROUP BY ALL ORDER BY ALL""",
        items=list(ITEMS),
    )
