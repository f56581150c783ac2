-- One row per row of `treatments` that names a drug. No later dose extends a row, so these say what
-- a patient was taking on a day as it could have been known then.
WITH classified AS (
    SELECT
        * REPLACE (
            end_date IS NULL
                AND coalesce(end_unknown OR NOT ongoing OR stop_reason IN $stop_reasons, false)
                AS end_unknown
        ),
        efficacy IS NOT NULL AS disease_modifying,
        min(start_date) FILTER (efficacy IS NOT NULL) OVER later AS next_start,
        min(start_date) FILTER (generic_name = 'no treatment') OVER later AS untreated_from
    FROM treatments JOIN drugs USING (drug)
    WHERE cohort = $cohort
    WINDOW later AS (
        PARTITION BY patient_id ORDER BY start_date
        GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    )
),
ended AS (
    SELECT
        * REPLACE (
            -- The midpoint of a month or a year may fall before a start within it.
            if(end_date < start_date, start_date, end_date) AS end_date
        ),
        CASE WHEN disease_modifying AND end_date IS NULL AND NOT end_unknown
             THEN untreated_from - 1 END AS stopped_by,
        end_date = start_date AND coalesce(end_date_precision, 'day') = 'day' AS single_dose,
        coalesce(
            months_from_first_dose, months_after_last_dose, if(single_dose, months_after_single_dose, NULL)
        ) AS months,
        coalesce(end_date, start_date) - start_date <= if(months IS NULL, 0, $longest_dose_days::INT)
            AND NOT end_unknown AS is_dose
    FROM classified
    WHERE drug_class <> 'no treatment'
),
-- A row continues a course if the one before was a dose of its drug, or the same with a blank end.
linked AS (
    SELECT
        *,
        coalesce(end_date, start_date) AS last_dose,
        disease_modifying AND generic_name = lag(generic_name) OVER doses
            AND coalesce(lag(stopped_by) OVER doses >= start_date, true)
            AND (
                lag(is_dose AND end_date IS NULL) OVER doses AND drug = lag(drug) OVER doses
                OR lag(is_dose) OVER doses AND start_date - $late_dose_days::INT
                    <= months_later(lag(last_dose) OVER doses, coalesce(lag(months) OVER doses, 0))
            ) AS continues
    FROM ended
    WINDOW doses AS (PARTITION BY patient_id, disease_modifying ORDER BY start_date, drug)
),
courses AS (
    SELECT *, max(start_date) FILTER (continues IS NOT true) OVER doses AS course_start
    FROM linked
    WINDOW doses AS (PARTITION BY patient_id, disease_modifying ORDER BY start_date, drug)
),
effects AS (
    SELECT
        *,
        months_from_first_dose IS NOT NULL
            OR months IS NOT NULL AND coalesce(end_date, stopped_by) IS NOT NULL AS lasting,
        CASE
            WHEN start_date < months_later(course_start, months_from_first_dose)
                THEN months_later(course_start, months)
            WHEN months_from_first_dose IS NOT NULL THEN months_later(start_date, months)
            ELSE months_later(coalesce(end_date, stopped_by), coalesce(months, 0))
        END AS own_end
    FROM courses
)
SELECT
    patient_id, drug, generic_name, drug_class, recognised, disease_modifying, efficacy,
    course_start, start_date, start_date_precision, end_date, end_date_precision, stop_reason,
    end_unknown AND disease_modifying AND NOT lasting AS end_unknown,
    lasting,
    own_end,
    CASE
        -- A recorded overlap stands, but not one that is only the drug's after-effect.
        WHEN disease_modifying AND months_from_first_dose IS NOT NULL THEN least(own_end, next_start)
        WHEN disease_modifying THEN greatest(end_date, least(own_end, next_start))
        WHEN own_end IS NOT NULL THEN own_end
        WHEN drug_class = 'relapse treatment' THEN start_date + $relapse_treatment_days::INT
        WHEN end_unknown THEN start_date
    END AS acts_until
FROM effects
ORDER BY patient_id, start_date, drug
