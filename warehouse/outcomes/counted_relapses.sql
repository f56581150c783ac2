-- One row per attack. A relapse that begins too soon after a counted one is the same attack.
WITH RECURSIVE in_order AS (
    SELECT patient_id, date, lag(date) OVER (PARTITION BY patient_id ORDER BY date) AS date_before
    FROM relapses WHERE cohort = $cohort
),
too_soon AS (FROM in_order WHERE is_same_attack(date_before, date)),
-- In a chain of close rows, the first that is far enough from the last counted one counts too.
counted AS (
    SELECT patient_id, date FROM in_order WHERE is_same_attack(date_before, date) IS NOT true
    UNION ALL
    SELECT patient_id, too_soon.date FROM counted JOIN too_soon USING (patient_id)
    WHERE date_before >= counted.date AND is_same_attack(counted.date, date_before)
      AND NOT is_same_attack(counted.date, too_soon.date)
)
SELECT
    patient_id, date, date_precision,
    -- A relapse on the day of the first visit is what brought the patient in.
    coalesce(date > first_visit AND date BETWEEN from_date AND to_date, false) AS observed
FROM relapses
SEMI JOIN counted USING (patient_id, date)
JOIN store.contacts USING (cohort, patient_id)
LEFT JOIN (FROM observation WHERE kind = 'relapses') USING (cohort, patient_id)
WHERE cohort = $cohort
ORDER BY patient_id, date
