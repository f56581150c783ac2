-- One row per course of one drug. It starts with its first row, and ends with the row that acts longest.
WITH courses AS (
    SELECT
        patient_id, generic_name, drug_class, recognised, disease_modifying, efficacy,
        course_start AS start_date,
        arg_min(span, (span.start_date, span.drug)) AS opening,
        arg_max(span, (coalesce(span.acts_until, 'infinity'), span.start_date, span.drug)) AS closing,
        count(*)::INT AS source_rows
    FROM treatment_spans span
    WHERE cohort = $cohort
    GROUP BY patient_id, generic_name, drug_class, recognised, disease_modifying, efficacy, course_start,
             if(disease_modifying, NULL, drug)
)
SELECT
    patient_id, opening.drug, generic_name, drug_class, recognised, disease_modifying, efficacy,
    start_date, opening.start_date_precision,
    if(closing.end_unknown, closing.start_date, coalesce(closing.end_date, closing.acts_until)) AS end_date,
    if(closing.end_unknown, closing.start_date_precision, closing.end_date_precision) AS end_date_precision,
    closing.end_date IS NULL AND (closing.acts_until IS NOT NULL OR closing.end_unknown) AS end_assumed,
    closing.end_unknown,
    if(closing.end_unknown, closing.start_date, closing.acts_until) AS acts_until,
    closing.stop_date,
    closing.ran_out,
    closing.stop_reason,
    source_rows
FROM courses
ORDER BY patient_id, start_date, opening.drug
