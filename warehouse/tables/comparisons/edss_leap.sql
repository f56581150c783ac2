-- Visits whose EDSS is at least 3 points above, or below, those on both sides of it.
WITH leaps AS (
    SELECT
        patient_id, date, edss,
        lag(edss) OVER scores AS edss_before,
        lag(date) OVER scores AS date_before,
        lead(edss) OVER scores AS edss_after,
        lead(date) OVER scores AS date_after
    FROM visits WHERE cohort = $cohort AND edss IS NOT NULL
    WINDOW scores AS (PARTITION BY patient_id ORDER BY date)
    QUALIFY edss - edss_before >= 3 AND edss - edss_after >= 3
         OR edss_before - edss >= 3 AND edss_after - edss >= 3
),
-- A relapse explains the higher scores: the visit's own or, around a dip, a neighbour's.
explained AS (
    SELECT patient_id, high.date
    FROM (
        SELECT patient_id, date, unnest(if(edss > edss_before, [date], [date_before, date_after])) AS day
        FROM leaps
    ) high
    JOIN (FROM relapses WHERE cohort = $cohort) relapse USING (patient_id)
    WHERE day BETWEEN earliest_day(relapse.date, date_precision) - 30
                  AND latest_day(relapse.date, date_precision) + 90
),
precisions AS NOT MATERIALIZED (
    SELECT patient_id, date, date_precision FROM visits WHERE cohort = $cohort
)
SELECT leaps.*, date_before_precision, date_after_precision
FROM leaps
ANTI JOIN explained USING (patient_id, date)
JOIN precisions earlier (patient_id, date_before, date_before_precision) USING (patient_id, date_before)
JOIN precisions later (patient_id, date_after, date_after_precision) USING (patient_id, date_after)
