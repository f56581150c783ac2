-- Patients who share their sex, exact birth and onset, and the day of a visit with another.
WITH alike AS (
    SELECT patient_id, sex, birth_date, onset_date FROM patients
    WHERE cohort = $cohort AND sex IS NOT NULL
      AND birth_date_precision = 'day' AND onset_date_precision = 'day'
    QUALIFY count(*) OVER (PARTITION BY sex, birth_date, onset_date) > 1
),
together AS (
    SELECT
        patient_id, date AS shared_visit,
        coalesce(lag(patient_id) OVER same, lead(patient_id) OVER same) AS other_patient_id
    FROM visits JOIN alike USING (patient_id)
    WHERE cohort = $cohort AND date_precision = 'day'
    WINDOW same AS (PARTITION BY sex, birth_date, onset_date, date ORDER BY patient_id)
)
SELECT DISTINCT ON (patient_id) * FROM together WHERE other_patient_id IS NOT NULL ORDER BY shared_visit
