-- One row per patient, with their first and last contacts. A visit before birth is a mistake, and a
-- visit after a stated extract date has not happened yet, so other outcomes read only the visits
-- from `first_visit` to `last_visit`. The extract date is not stored here, so that a new extract
-- date changes few rows.
WITH seen AS (
    SELECT
        patient_id, min(date) AS first_visit, max(date) AS last_visit, count(*) AS visits,
        min(date) FILTER (edss IS NOT NULL) AS first_score,
        max(date) FILTER (edss IS NOT NULL) AS last_score,
        min(date) FILTER (visits.course = 'SPMS') AS first_spms_visit,
        min(onset_by(date, date_precision, onset_date, onset_date_precision)) AS onset
    FROM visits LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND (birth_date IS NULL OR date >= birth_date)
      AND date <= counted_until(extract_date, stated)
    GROUP BY patient_id
),
stopped AS (
    SELECT patient_id, max(end_date) AS last_stop
    FROM treatment_periods LEFT JOIN extract_dates USING (cohort)
    WHERE cohort = $cohort AND NOT (end_assumed OR ran_out) AND end_date <= coalesce(extract_date, end_date)
    GROUP BY patient_id
)
SELECT
    patient_id, site, seen.* EXCLUDE (patient_id),
    if(last_score IS NULL, NULL, least(last_score, closes_on)) AS last_observed_score,
    if(last_visit IS NULL, NULL, least(last_visit, closes_on)) AS seen_until,
    -- A death in follow-up is reported with what led to it, as a visit would have been.
    if(exit_reason = 'death' AND left_on = closes_on AND is_active(NULL, NULL, last_visit, left_on), left_on, seen_until)
        AS events_known_until,
    least(last_contact, closes_on) AS in_contact_until,
    -- A recorded stop is itself a contact.
    least(greatest(last_contact, last_stop), closes_on) AS treatment_known_until
FROM (SELECT *, least(left_on, extract_date) AS closes_on FROM patient_details LEFT JOIN extract_dates USING (cohort))
LEFT JOIN (SELECT cohort, patient_id, exit_reason FROM patients) USING (cohort, patient_id)
LEFT JOIN seen USING (patient_id)
LEFT JOIN stopped USING (patient_id)
WHERE cohort = $cohort
ORDER BY patient_id
