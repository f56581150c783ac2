-- One row per visit with an EDSS.
--
-- A visit sees an event only if the event is certainly not after it. So where a date is only a
-- month or a year, the visit stands at its first day (`as_of`) and the event at its last (`known_on`).
WITH scored AS (
    SELECT
        patient_id, date, edss, sex, birth_date,
        earliest_day(date, date_precision) AS as_of,
        latest_day(date, date_precision) AS known_on,
        -- Whoever is seen for MS has had its onset, so an onset in the same year is behind them.
        CASE WHEN earliest_day(onset_date, onset_date_precision) <= date
             THEN least(onset_date, date) END AS onset_date,
        coalesce(relapse.from_date <= date, false) AND site_recorded_until(relapse.site_to_date, date) AS relapses_known,
        coalesce(treatment.from_date <= date, false) AND site_recorded_until(treatment.site_to_date, date) AS treatments_known
    FROM visits LEFT JOIN patients USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'relapses') relapse USING (cohort, patient_id)
    LEFT JOIN (FROM observation WHERE kind = 'treatments') treatment USING (cohort, patient_id)
    WHERE cohort = $cohort AND edss IS NOT NULL
),
-- A score that is at least 3 points above, or below, those on both sides of it was mistyped or was
-- the peak of a relapse. It is no lasting disability, so it leaves the history once the next score
-- is known. Otherwise one wrong score would make the following visits look progressive too.
scores AS (
    SELECT
        patient_id, date, known_on, edss,
        edss - lag(edss) OVER own AS above_previous,
        edss - lead(edss) OVER own AS above_next,
        above_previous >= 3 AND above_next >= 3 OR above_previous <= -3 AND above_next <= -3 AS is_leap,
        lead(date) OVER own AS next_date,
        lead(known_on) OVER own AS next_known_on
    FROM scored WINDOW own AS (PARTITION BY patient_id ORDER BY date)
),
-- Each visit with every score that it sees, its own included. Days and half points add up
-- exactly, so no result below depends on the order of the rows.
scores_seen AS (
    SELECT
        visit.patient_id, visit.date, visit.edss AS edss_now, seen.edss::DOUBLE AS score,
        (visit.date - seen.date)::BIGINT AS days_ago,
        days_ago <= 1096 AS in_3_years,
        days_ago <= 1826 AS in_5_years
    FROM scored visit JOIN scores seen USING (patient_id)
    WHERE (seen.known_on <= visit.as_of OR seen.date = visit.date)
      AND (is_leap AND (next_known_on <= visit.as_of OR next_date = visit.date)) IS NOT true
),
edss_history AS (
    SELECT
        patient_id,
        date,
        edss_now - edss_days_ago(365, days_ago, score) AS edss_change_1y,
        edss_now - edss_days_ago(730, days_ago, score) AS edss_change_2y,
        edss_now - edss_days_ago(1826, days_ago, score) AS edss_change_5y,
        -- Over less than a year, a slope would mostly be the raters' noise.
        -- Adding 0 turns a rounded -0 into 0.
        CASE WHEN max(days_ago) FILTER (in_5_years) >= 365
             THEN round(365.25 * exact_slope(-days_ago, score, in_5_years), 2) + 0 END AS edss_slope,
        round(avg(score) FILTER (in_3_years), 2) AS edss_recent_mean,
        min(score) FILTER (in_3_years) AS edss_recent_lowest,
        min(score) AS edss_lowest,
        max(score) AS edss_highest
    FROM scores_seen
    GROUP BY patient_id, date, edss_now
),
relapse_history AS (
    SELECT
        patient_id,
        latest_day(date, date_precision) AS known_on,
        -- Sums skip blanks, and are null if there is nothing else.
        sum(optic_neuritis::INT) OVER so_far AS optic_neuritis,
        sum((NOT multifocal)::INT) OVER so_far AS monofocal,
        sum(multifocal::INT) OVER so_far AS multifocal,
        sum(sensory::INT) OVER so_far AS sensory,
        sum(steroids::INT) OVER so_far AS with_steroids,
        sum((NOT full_remission)::INT) OVER so_far AS unremitted,
        steroids,
        full_remission,
        min(date) OVER so_far AS first_date,
        date AS last_date
    FROM relapses SEMI JOIN counted_relapses USING (cohort, patient_id, date)
    WHERE cohort = $cohort
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY known_on, date)
    QUALIFY known_on IS DISTINCT FROM lead(known_on) OVER so_far
),
-- A treatment's end was blank until it came. So the ends that `treatment_spans` assumes for a
-- blank apply here to every treatment: otherwise entering an end would change earlier visits.
spans AS (
    SELECT
        patient_id,
        if(end_unknown, 'unknown', drug_class) AS drug_class,
        latest_day(start_date, start_date_precision) AS first_day,
        least(
            CASE
                WHEN lasting THEN own_end
                WHEN end_date IS NOT NULL THEN latest_day(end_date, end_date_precision)
                WHEN disease_modifying THEN own_end
                WHEN drug_class = 'other' THEN acts_until
            END + 1,
            CASE
                WHEN drug_class = 'relapse treatment' THEN first_day + 31
                WHEN disease_modifying THEN min(first_day) FILTER (disease_modifying) OVER later
            END
        ) AS first_day_off
    FROM treatment_spans
    WHERE cohort = $cohort AND drug_class <> 'symptomatic'
    WINDOW later AS (
        PARTITION BY patient_id ORDER BY start_date GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
    )
),
treatment_changes AS (
    SELECT patient_id, drug_class, unnest([first_day, first_day_off]) AS known_on, unnest([1, -1]) AS change
    FROM spans
    WHERE first_day_off IS NULL OR first_day_off > first_day
),
treatment_history AS (
    SELECT DISTINCT
        patient_id,
        known_on,
        sum(change) OVER so_far AS any_class,
        sum(if(drug_class = 'first-line', change, 0)) OVER so_far AS first_line,
        sum(if(drug_class = 'second-line', change, 0)) OVER so_far AS second_line,
        sum(if(drug_class = 'relapse treatment', change, 0)) OVER so_far AS relapse_treatment,
        sum(if(drug_class = 'stem cell', change, 0)) OVER so_far AS stem_cell,
        sum(if(drug_class = 'other', change, 0)) OVER so_far AS other,
        sum(if(drug_class = 'unknown', change, 0)) OVER so_far > 0 AS unknown
    FROM treatment_changes
    WHERE known_on IS NOT NULL
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY known_on)
),
test_history AS (
    SELECT
        patient_id,
        latest_day(date, date_precision) AS known_on,
        last_value(if(test = 'sdmt', score, NULL) IGNORE NULLS) OVER so_far AS sdmt,
        last_value(if(test = 'sdmt', date, NULL) IGNORE NULLS) OVER so_far AS sdmt_date,
        last_value(if(test = 'eq5d', score, NULL) IGNORE NULLS) OVER so_far AS eq5d,
        last_value(if(test = 'eq5d', date, NULL) IGNORE NULLS) OVER so_far AS eq5d_date,
        last_value(if(test = 'msis29_physical', score, NULL) IGNORE NULLS) OVER so_far AS physical,
        last_value(if(test = 'msis29_psychological', score, NULL) IGNORE NULLS) OVER so_far AS psychological,
        last_value(if(test LIKE 'msis29%', date, NULL) IGNORE NULLS) OVER so_far AS msis29_date
    FROM assessments
    WHERE cohort = $cohort
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY known_on, date, test)
    QUALIFY known_on IS DISTINCT FROM lead(known_on) OVER so_far
),
scan_history AS (
    SELECT
        patient_id,
        latest_day(date, date_precision) AS known_on,
        date,
        -- The bins are 0, 1-9, 10-20 and over 20. A blank count stays blank.
        (COLUMNS(['t2_lesions', 'gd_brain', 'gd_spine']) > 0)::TINYINT
            + (COLUMNS(['t2_lesions', 'gd_brain', 'gd_spine']) > 9)::TINYINT
            + (COLUMNS(['t2_lesions', 'gd_brain', 'gd_spine']) > 20)::TINYINT AS '\0'
    FROM mri
    WHERE cohort = $cohort
    QUALIFY row_number() OVER (PARTITION BY patient_id, known_on ORDER BY date DESC) = 1
)

SELECT
    visit.patient_id,
    visit.date,
    years_between(birth_date, visit.date) AS age,
    visit.edss,
    sex = 'female' AS female,
    years_between(birth_date, onset_date) AS age_at_onset,

    if(relapses_known AND last_date IS NULL, 0, optic_neuritis)::INT AS optic_neuritis_relapses,
    if(relapses_known AND last_date IS NULL, 0, monofocal)::INT AS monofocal_relapses,
    if(relapses_known AND last_date IS NULL, 0, multifocal)::INT AS multifocal_relapses,
    if(relapses_known AND last_date IS NULL, 0, sensory)::INT AS sensory_relapses,
    if(relapses_known AND last_date IS NULL, 0, with_steroids)::INT AS steroid_relapses,
    steroids AS last_relapse_steroids,
    full_remission AS last_relapse_remitted,
    years_between(birth_date, first_date) AS age_at_first_relapse,
    years_between(birth_date, last_date) AS age_at_last_relapse,

    if(treatments_known AND unknown IS NOT true, coalesce(any_class, 0) = 0, NULL) AS untreated,
    if(treatments_known AND unknown IS NOT true, coalesce(first_line, 0) > 0, NULL) AS on_first_line,
    if(treatments_known AND unknown IS NOT true, coalesce(second_line, 0) > 0, NULL) AS on_second_line,
    if(treatments_known AND unknown IS NOT true, coalesce(relapse_treatment, 0) > 0, NULL) AS on_relapse_treatment,
    if(treatments_known AND unknown IS NOT true, coalesce(stem_cell, 0) > 0, NULL) AS on_stem_cell,
    if(treatments_known AND unknown IS NOT true, coalesce(other, 0) > 0, NULL) AS on_other_treatment,

    sdmt,
    years_between(birth_date, sdmt_date) AS age_at_sdmt,
    eq5d,
    years_between(birth_date, eq5d_date) AS age_at_eq5d,

    t2_lesions,
    gd_brain,
    gd_spine,
    years_between(birth_date, scan.date) AS age_at_mri,

    physical AS msis29_physical,
    psychological AS msis29_psychological,
    years_between(birth_date, msis29_date) AS age_at_msis29,

    coalesce(confirmed_date <= visit.date, false) AS lorscheider,

    edss_history.* EXCLUDE (patient_id, date),
    if(relapses_known, years_between(last_date, visit.date), NULL) AS years_since_relapse,
    if(relapses_known AND last_date IS NULL, 0, unremitted)::INT AS unremitted_relapses,
    years_between(onset_date, visit.date) AS disease_duration
FROM scored visit
JOIN edss_history ON edss_history.patient_id = visit.patient_id AND edss_history.date = visit.date
ASOF LEFT JOIN relapse_history relapse ON relapse.patient_id = visit.patient_id AND relapse.known_on <= as_of
ASOF LEFT JOIN treatment_history drug ON drug.patient_id = visit.patient_id AND drug.known_on <= as_of
ASOF LEFT JOIN test_history test ON test.patient_id = visit.patient_id AND test.known_on <= as_of
ASOF LEFT JOIN scan_history scan ON scan.patient_id = visit.patient_id AND scan.known_on <= as_of
LEFT JOIN lorscheider_spms met ON met.cohort = $cohort AND met.patient_id = visit.patient_id
ORDER BY visit.patient_id, visit.date
