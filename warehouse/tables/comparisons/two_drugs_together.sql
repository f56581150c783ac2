-- Treatments that began during another, and certainly overlap with it. A blank end, or a drug's
-- after-effect, is ended by the next drug and so overlaps with nothing later.
WITH taken AS (
    SELECT
        patient_id, drug, generic_name, start_date, start_date_precision,
        latest_day(start_date, start_date_precision) AS first_day,
        CASE WHEN end_unknown THEN start_date
             ELSE coalesce(least(earliest_day(end_date, end_date_precision), acts_until), last_contact)
        END AS last_day
    FROM treatment_spans JOIN patient_details USING (cohort, patient_id)
    WHERE cohort = $cohort AND disease_modifying
)
SELECT DISTINCT ON (patient_id, later.drug, later.start_date)
    patient_id, later.drug, later.start_date,
    earlier.drug AS other_drug,
    earlier.start_date AS other_start,
    earlier.start_date_precision AS other_start_precision,
    least(earlier.last_day, later.last_day) - greatest(earlier.first_day, later.first_day) AS days
FROM taken later JOIN taken earlier USING (patient_id)
WHERE (earlier.start_date, earlier.drug) < (later.start_date, later.drug)
  AND earlier.generic_name <> later.generic_name AND days > 90
ORDER BY days DESC, other_drug, other_start
