-- Visits whose EDSS is at least 4 points below both earlier scores, and stays down. A fall that
-- returns is found by edss_leap.sql.
WITH falls AS (
    SELECT
        patient_id, date,
        lag(edss, 2) OVER scores AS first_edss,
        lag(date, 2) OVER scores AS first_date,
        lag(date_precision, 2) OVER scores AS first_date_precision,
        lag(edss) OVER scores AS second_edss,
        lag(date) OVER scores AS second_date,
        lag(date_precision) OVER scores AS second_date_precision
    FROM visits WHERE cohort = $cohort AND edss IS NOT NULL
    WINDOW scores AS (PARTITION BY patient_id ORDER BY date)
    QUALIFY first_edss - edss >= 4 AND second_edss - edss >= 4
        AND coalesce(lead(edss) OVER scores - edss < 3, true)
)
-- Recovery from one severe relapse explains both high scores.
FROM falls ANTI JOIN (FROM relapses WHERE cohort = $cohort) relapse
    ON relapse.patient_id = falls.patient_id
   AND first_date >= earliest_day(relapse.date, date_precision) - 30
   AND second_date <= latest_day(relapse.date, date_precision) + 180
