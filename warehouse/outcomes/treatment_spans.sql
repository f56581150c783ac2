-- One row per row of `treatments` that names a drug. No later row extends `acts_until`, so it says
-- what a patient was taking on a day as it could have been known then. `in_course_until` also
-- covers the gap to the course's next row, and is open until a contact shows that refills ended.
-- `stop_date` and `ran_out` say how the course ends if this is its last row.
WITH classified AS (
    SELECT
        * REPLACE (
            end_date IS NULL
                AND coalesce(end_unknown OR NOT ongoing OR stop_reason IN $stop_reasons, false)
                AS end_unknown,
            -- The midpoint of a month or a year may fall before a start within it.
            if(end_date < start_date, start_date, end_date) AS end_date
        ),
        efficacy IS NOT NULL AS disease_modifying,
        disease_modifying AND generic_name <> lag(generic_name) OVER (
            PARTITION BY patient_id, efficacy IS NOT NULL ORDER BY start_date, generic_name
        ) AS changes_drug
    FROM treatments JOIN drugs USING (drug)
    WHERE cohort = $cohort
),
followed AS (
    SELECT
        *,
        min(start_date) FILTER (disease_modifying) OVER later AS next_start,
        min(start_date) FILTER (changes_drug) OVER later AS next_switch,
        min(start_date) FILTER (generic_name = 'no treatment') OVER later AS untreated_from
    FROM classified
    WINDOW later AS (
        PARTITION BY patient_id ORDER BY start_date
        GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    )
),
ended AS (
    SELECT
        *,
        coalesce(end_date, if(disease_modifying AND NOT end_unknown, untreated_from - 1, NULL)) AS last_dose,
        end_date = start_date AND coalesce(end_date_precision, 'day') = 'day' AS single_dose,
        coalesce(
            months_from_first_dose, months_after_last_dose, if(single_dose, months_after_single_dose, NULL)
        ) AS months,
        CASE WHEN last_dose IS NOT NULL OR end_unknown OR months_from_first_dose IS NOT NULL
             THEN months_later(coalesce(last_dose, start_date), coalesce(months, 0)) + $longest_gap_days::INT
        END AS reach,
        -- The last day on which another row of the drug would continue this row's course.
        greatest(end_date + 1, least(reach, next_switch, DATE 'infinity')) AS continued_until
    FROM followed
    WHERE drug_class <> 'no treatment'
),
linked AS (
    SELECT
        *,
        disease_modifying AND start_date <= max(continued_until) OVER (
            own_drug ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS continues
    FROM ended
    WINDOW own_drug AS (PARTITION BY patient_id, generic_name ORDER BY start_date, drug)
),
courses AS (
    SELECT
        *,
        max(start_date) FILTER (continues IS NOT true) OVER own_drug AS course_start,
        lead(if(continues, start_date, NULL)) OVER own_drug AS continued_on
    FROM linked
    WINDOW own_drug AS (PARTITION BY patient_id, generic_name ORDER BY start_date, drug)
),
effects AS (
    SELECT
        *,
        months_from_first_dose IS NOT NULL OR months IS NOT NULL AND last_dose IS NOT NULL AS lasting,
        CASE
            WHEN start_date < months_later(course_start, months_from_first_dose)
                THEN months_later(course_start, months)
            WHEN months_from_first_dose IS NOT NULL THEN months_later(start_date, months)
            ELSE months_later(last_dose, coalesce(months, 0))
        END AS own_end,
        -- Finishing the doses of a drug that then acts for years is no reason to call it stopped.
        end_date IS NOT NULL AND stop_reason IS NOT NULL
            AND NOT (months_from_first_dose IS NOT NULL AND stop_reason = 'planned') AS has_reason,
        -- A dose or a prescription ends because it runs out, and another may yet follow it.
        coalesce(end_date - start_date <= $longest_prescription_days::INT, false) AND NOT has_reason
            AND next_switch IS NULL AND untreated_from IS NULL AS ran_out
    FROM courses
)
SELECT
    patient_id, drug, generic_name, drug_class, recognised, disease_modifying, efficacy,
    course_start, start_date, start_date_precision, end_date, end_date_precision, stop_reason,
    end_unknown AND disease_modifying AND NOT lasting AS end_unknown,
    lasting,
    months_from_first_dose IS NOT NULL AS fixed_duration,
    own_end,
    CASE
        -- A recorded overlap stands, but not one that is only the drug's after-effect.
        WHEN disease_modifying AND fixed_duration THEN least(own_end, next_start)
        WHEN disease_modifying THEN greatest(end_date, least(own_end, next_start))
        WHEN own_end IS NOT NULL THEN own_end
        WHEN drug_class = 'relapse treatment' THEN start_date + $relapse_treatment_days::INT
        WHEN end_unknown THEN start_date
    END AS acts_until,
    CASE
        WHEN continued_on > acts_until THEN continued_on
        WHEN ran_out AND continues AND NOT lasting AND last_contact < reach THEN NULL
        ELSE acts_until
    END AS in_course_until,
    CASE
        WHEN has_reason THEN end_date
        WHEN fixed_duration THEN if(next_switch <= acts_until, acts_until, NULL)
        WHEN NOT end_unknown THEN acts_until
    END AS stop_date,
    ran_out
FROM effects JOIN patient_details USING (cohort, patient_id)
ORDER BY patient_id, start_date, drug
