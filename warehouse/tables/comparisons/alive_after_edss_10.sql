-- Visits with EDSS 10 (death) that have a later dated row. One mistyped 10 gives one problem,
-- however many rows follow.
WITH entries (cohort, patient_id, day, stated_as, what) AS (
    SELECT cohort, patient_id, date, date_precision, 'a visit' FROM visits
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'a relapse' FROM relapses
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'a scan' FROM mri
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'a test' FROM assessments
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'a CSF sample' FROM csf
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'an OCT scan' FROM oct
    UNION ALL SELECT cohort, patient_id, date, date_precision, 'an event' FROM events
    UNION ALL SELECT cohort, patient_id, start_date, start_date_precision, 'a new treatment' FROM treatments
)
SELECT DISTINCT ON (patient_id, date)
    patient_id, date, what, day AS next_date, stated_as AS next_date_precision
FROM visits JOIN entries USING (cohort, patient_id)
WHERE cohort = $cohort AND edss = 10 AND earliest_day(day, stated_as) > latest_day(date, date_precision)
ORDER BY day, what
