-- One row per work-up, with the findings that the criteria use. A finding that the work-up lacks is
-- taken from a CSF sample or an OCT scan near its date. Kappa chains below the detection limit
-- count as not raised, even if the limit, which is stored as their value, is high enough to be.
WITH workups AS (
    SELECT cis.* REPLACE (cis_records.age AS age, if(kappa_index_sign IN ('<', '≤'), 0, cis.kappa_index) AS kappa_index)
    FROM cis JOIN cis_records USING (cohort, patient_id)
    WHERE cohort = $cohort
),
samples AS (
    SELECT patient_id, bool_or(sample.label = 'positive') AS bands,
           max(if(coalesce(csf.kappa_index_sign, csf_kappa_sign) IN ('<', '≤'), 0, sample.kappa_index)) AS kappa
    FROM workups JOIN (ocb_records sample JOIN csf USING (cohort, patient_id, date)) USING (cohort, patient_id)
    WHERE abs(sample.date - workups.date) <= $days
    GROUP BY patient_id
),
pairs_of_eyes AS (
    SELECT
        patient_id,
        CASE WHEN count(prnfl) = 2 THEN round(max(prnfl) - min(prnfl), 6) >= $prnfl END
            OR CASE WHEN count(gcipl) = 2 THEN round(max(gcipl) - min(gcipl), 6) >= $gcipl END
            AS differ
    FROM workups JOIN oct_records eye USING (cohort, patient_id)
    WHERE abs(eye.date - workups.date) <= $days
    GROUP BY patient_id, eye.date
),
scans AS (SELECT patient_id, bool_or(differ) AS eyes_differ FROM pairs_of_eyes GROUP BY patient_id)
SELECT workups.* REPLACE (
    coalesce(oligoclonal_bands, bands) AS oligoclonal_bands,
    coalesce(kappa_index, kappa) AS kappa_index,
    coalesce(oct_optic_nerve, eyes_differ) AS oct_optic_nerve
)
FROM workups LEFT JOIN samples USING (patient_id) LEFT JOIN scans USING (patient_id)
