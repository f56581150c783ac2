-- One row per whole year since onset in which at least 10 patients were scored.
-- Each patient counts once a year, so that those who are seen often do not set the bands.
WITH yearly AS (
    SELECT patient_id, floor(years_between(onset, date))::INT AS duration_years,
           arg_max(edss, date) AS edss
    FROM visits
    JOIN follow_up USING (cohort, patient_id)
    JOIN patients USING (cohort, patient_id)
    WHERE cohort = $cohort AND date BETWEEN greatest(first_visit, onset) AND last_visit
      AND onset IS NOT NULL AND edss IS NOT NULL AND has_ms(patients.course)
    GROUP BY ALL
),
tallies AS (SELECT duration_years, edss, count(*) AS patients FROM yearly GROUP BY ALL),
sizes AS (
    SELECT duration_years, sum(patients)::BIGINT AS patients
    FROM tallies GROUP BY ALL HAVING sum(patients) >= 10
),
-- Pooled with up to two years either side, and as many before as after, to steady small cohorts.
pooled AS (
    SELECT sizes.duration_years, sizes.patients, edss, sum(tallies.patients) AS scores
    FROM sizes JOIN tallies
      ON abs(tallies.duration_years - sizes.duration_years) <= least(2, sizes.duration_years)
    GROUP BY ALL
),
ranked AS (
    SELECT *, sum(scores) OVER (PARTITION BY duration_years ORDER BY edss)
              / sum(scores) OVER (PARTITION BY duration_years) AS share_up_to
    FROM pooled
)
SELECT
    duration_years,
    patients,
    min(edss) FILTER (share_up_to >= 0.10) AS p10,
    min(edss) FILTER (share_up_to >= 0.25) AS p25,
    min(edss) FILTER (share_up_to >= 0.50) AS p50,
    min(edss) FILTER (share_up_to >= 0.75) AS p75,
    min(edss) FILTER (share_up_to >= 0.90) AS p90
FROM ranked
GROUP BY ALL
ORDER BY duration_years
