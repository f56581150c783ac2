-- What the `course` champion's p-values say about each patient, at any confidence from 0 to 1:
--
--     FROM course_watchlist('my_cohort', 0.92)
--
-- A visit's `call` is its conformal set: 'RRMS', 'SPMS', 'both' or 'neither'. Labels come from the
-- records as they are now, so a newly recorded conversion counts before the next `ranvier score`.

-- `visit_number` counts the patient's predicted visits from 1.
CREATE OR REPLACE MACRO course_calls(cohort_name, confidence) AS TABLE
SELECT
    patient_id, date, p.record_id, prediction_id, probability,
    p_values[1] AS p_rrms,
    p_values[2] AS p_spms,
    conformal_set(p_values, ['RRMS', 'SPMS'], confidence) AS call,
    r.label, edss, still_relapsing, unsettled,
    row_number() OVER (PARTITION BY patient_id ORDER BY date) AS visit_number
FROM store.current_predictions p
JOIN course_records r USING (cohort, patient_id, date)
WHERE study = 'course' AND cohort = cohort_name AND scored;
COMMENT ON MACRO TABLE course_calls IS 'one visit, with its conformal set at that confidence.';

-- recorded_as       'RRMS throughout', 'SPMS throughout', 'transition' or 'unlabelled', over these visits
-- predicted_date    the first SPMS-only visit that no RRMS-only visit follows; null if there is none
-- prediction_id     of that visit
-- recorded_date     the patient's `spms_date`, or else their first visit labelled SPMS
-- visits_late       predicted minus recorded, so negative is early; only for a 'transition'
-- years_late        likewise
CREATE OR REPLACE MACRO course_transitions(cohort_name, confidence) AS TABLE
WITH calls AS (
    SELECT *, max(if(call = 'RRMS', visit_number, 0)) OVER (PARTITION BY patient_id) AS last_rrms_only
    FROM course_calls(cohort_name, confidence)
),
firsts AS (
    SELECT
        patient_id,
        count(*) AS visits,
        count(*) FILTER (label = 'RRMS') > 0 AS was_rrms,
        min(date) FILTER (label = 'SPMS') AS labelled_date,
        min(visit_number) FILTER (label = 'SPMS') AS labelled_visit,
        min(date) FILTER (call = 'SPMS' AND visit_number > last_rrms_only) AS predicted_date,
        min(visit_number) FILTER (call = 'SPMS' AND visit_number > last_rrms_only) AS predicted_visit,
        arg_min(prediction_id, date) FILTER (call = 'SPMS' AND visit_number > last_rrms_only) AS prediction_id
    FROM calls
    GROUP BY patient_id
)
SELECT
    patient_id,
    CASE
        WHEN was_rrms AND labelled_date IS NOT NULL THEN 'transition'
        WHEN was_rrms THEN 'RRMS throughout'
        WHEN labelled_date IS NOT NULL THEN 'SPMS throughout'
        ELSE 'unlabelled'
    END AS recorded_as,
    visits,
    predicted_date,
    prediction_id,
    coalesce(spms_date, labelled_date) AS recorded_date,
    if(recorded_as = 'transition', predicted_visit - labelled_visit, NULL) AS visits_late,
    if(recorded_as = 'transition', (predicted_date - recorded_date) / 365.25, NULL) AS years_late
FROM firsts
JOIN (SELECT patient_id, spms_date FROM patients WHERE cohort = cohort_name) USING (patient_id);
COMMENT ON MACRO TABLE course_transitions IS 'one patient, with their predicted and recorded transition to SPMS. Negative `visits_late` and `years_late` are early.';

-- prediction_id, record_id, date    of the RRMS-only visit that completes the reversal
-- spms_from, spms_until, spms_visits    the SPMS-only visits since the RRMS-only visit before it
CREATE OR REPLACE MACRO course_reversals(cohort_name, confidence) AS TABLE
WITH stretches AS (
    -- Counting back from the last visit, so that each stretch ends with its RRMS-only visit.
    SELECT *, sum((call = 'RRMS')::INT) OVER (PARTITION BY patient_id ORDER BY date DESC) AS stretch
    FROM course_calls(cohort_name, confidence)
),
spells AS (
    SELECT patient_id, stretch, min(date) AS spms_from, max(date) AS spms_until, count(*) AS spms_visits
    FROM stretches
    WHERE call = 'SPMS'
    GROUP BY patient_id, stretch
    HAVING spms_until > spms_from + INTERVAL 3 MONTH
)
SELECT patient_id, prediction_id, record_id, date, spms_from, spms_until, spms_visits
FROM stretches JOIN spells USING (patient_id, stretch)
WHERE call = 'RRMS';
COMMENT ON MACRO TABLE course_reversals IS 'one RRMS-only visit that follows SPMS-only visits over three months apart.';

-- The champion's predictions, without the anti-join that `store.current_predictions` needs. They
-- are joined to the scored records anyway, and a large registry has too many to join twice.
CREATE OR REPLACE MACRO store.course_predictions(cohort_name) AS TABLE
FROM store.standing_predictions
WHERE cohort = cohort_name
  AND run_id = (SELECT run_id FROM store.champions WHERE study = 'course' AND cohort = cohort_name);

-- Every patient still recorded as RRMS, with their tier if they have one. With `settled_only`, as
-- they stood two years before their last visit.
CREATE OR REPLACE MACRO store.course_tiers(cohort_name, confidence, settled_only) AS TABLE
SELECT
    patient_id,
    predicted_visits,
    CASE
        WHEN last_two[2] > coalesce(last_not_spms_only, '-infinity') THEN 1
        -- A first SPMS-only visit after 'both' must not take a patient off the list.
        WHEN last_with_spms = last_two[1] AND last_both > last_rrms_only THEN 2
    END AS tier,
    CASE tier WHEN 1 THEN last_not_spms_only WHEN 2 THEN last_rrms_only END AS date_before
FROM (
    SELECT
        patient_id,
        count(*) AS predicted_visits,
        max(date, 2) AS last_two,
        max(if(has_rrms AND NOT has_spms, date, NULL)) AS last_rrms_only,
        max(if(has_spms AND NOT has_rrms, NULL, date)) AS last_not_spms_only,
        max(if(has_rrms AND has_spms, date, NULL)) AS last_both,
        max(if(has_spms, date, NULL)) AS last_with_spms
    FROM (
        SELECT
            patient_id, date,
            in_conformal_set(p_values[1], confidence) AS has_rrms,
            in_conformal_set(p_values[2], confidence) AS has_spms
        FROM store.course_predictions(cohort_name)
    )
    SEMI JOIN (
        FROM course_records
        WHERE cohort = cohort_name AND scored AND still_relapsing
          AND NOT (settled_only AND (unsettled OR label IS NULL))
    ) USING (patient_id, date)
    GROUP BY patient_id
);

-- Each patient's latest sign of progression that needs no model, if it was confirmed in the five
-- years up to the extract date: a worsening that no relapse explains, or the Lorscheider definition.
CREATE OR REPLACE MACRO store.course_progression(cohort_name) AS TABLE
SELECT
    patient_id, max(date) AS progressed,
    arg_max(baseline_date, (date, -baseline_edss, baseline_date)) AS progressed_since,
    arg_max(baseline_edss, (date, -baseline_edss)) AS progressed_from, arg_max(edss, date) AS progressed_to
FROM (
    SELECT cohort, patient_id, date, confirmed_date, baseline_date, baseline_edss, edss FROM worsening_events
    WHERE baseline = 'roving' AND type <> 'RAW'
    UNION ALL
    SELECT cohort, patient_id, met.date, confirmed_date, max(visits.date), baseline_edss, met.edss
    FROM lorscheider_spms met JOIN visits USING (cohort, patient_id)
    WHERE visits.date < met.date AND visits.edss = baseline_edss
    GROUP BY ALL
)
JOIN extract_dates USING (cohort)
WHERE cohort = cohort_name AND confirmed_date BETWEEN extract_date - INTERVAL 5 YEAR AND extract_date
GROUP BY patient_id;

-- urgency    the rank, from 1: those who have `progressed` first, then by tier, then by the latest
--            probability of SPMS
-- tier       1: the last two visits are SPMS-only. 2: moved from RRMS-only to 'both', and not back
-- prediction_id, record_id, date, call, probability, p_rrms, p_spms, edss    of the latest visit
-- since, visits    when the calls that give the tier began, and how many visits that is
-- prediction_id_before, date_before, edss_before    of the visit before those, if there is one
-- progressed, progressed_from, progressed_to    the date and EDSS of the record's sign of progression
-- progressed_since    the date of that rise's baseline
CREATE OR REPLACE MACRO course_watchlist(cohort_name, confidence) AS TABLE
WITH listed AS (
    SELECT
        patient_id, tier, date_before,
        arg_max((prediction_id, record_id, date, probability, p_values), date) AS latest,
        min(date) FILTER (date > coalesce(date_before, '-infinity')) AS since,
        count(*) FILTER (date > coalesce(date_before, '-infinity')) AS visits,
        any_value(prediction_id) FILTER (date = date_before) AS prediction_id_before
    FROM store.course_tiers(cohort_name, confidence, false)
    SEMI JOIN (FROM patient_status WHERE cohort = cohort_name AND active) USING (patient_id)
    JOIN store.current_predictions USING (patient_id)
    WHERE tier IS NOT NULL AND study = 'course' AND cohort = cohort_name
    GROUP BY ALL
),
scores AS NOT MATERIALIZED (SELECT patient_id, date, edss FROM course_records WHERE cohort = cohort_name)
SELECT
    row_number() OVER (
        ORDER BY progressed IS NULL, tier, latest[4] DESC, visits DESC, listed.patient_id
    ) AS urgency,
    listed.patient_id, tier, latest[1] AS prediction_id, latest[2] AS record_id, latest[3] AS date,
    conformal_set(latest[5], ['RRMS', 'SPMS'], confidence) AS call,
    latest[4] AS probability, latest[5][1] AS p_rrms, latest[5][2] AS p_spms, now.edss,
    since, visits, prediction_id_before, date_before, earlier.edss AS edss_before,
    progressed, progressed_since, progressed_from, progressed_to
FROM listed
LEFT JOIN store.course_progression(cohort_name) signs ON signs.patient_id = listed.patient_id
JOIN scores now ON now.patient_id = listed.patient_id AND now.date = latest[3]
LEFT JOIN scores earlier ON earlier.patient_id = listed.patient_id AND earlier.date = date_before
ORDER BY urgency;
COMMENT ON MACRO TABLE course_watchlist IS 'one active patient who is recorded as RRMS and looks progressive, most urgent first.';

-- One row per tier. `among` is a list of patient ids, to count only those.
-- eligible      active RRMS patients with two predicted visits, without which nobody is listed
-- listed        how many of them are in the tier
-- reference, reference_listed    the same counts among patients who then stayed RRMS for two years
-- by_chance     `eligible` times that rate; null without such patients. Measured, since one
--               patient's errors go together and (1 - confidence) squared would be far too low
CREATE OR REPLACE MACRO course_watchlist_chance(cohort_name, confidence, among := NULL::VARCHAR[]) AS TABLE
WITH standings AS (
    SELECT patient_id, tier, predicted_visits, true AS is_current
    FROM store.course_tiers(cohort_name, confidence, false)
    SEMI JOIN (FROM patient_status WHERE cohort = cohort_name AND active) USING (patient_id)
    UNION ALL
    SELECT patient_id, tier, predicted_visits, false
    FROM store.course_tiers(cohort_name, confidence, true)
),
counted AS (FROM standings WHERE among IS NULL OR patient_id IN (SELECT unnest(among)))
SELECT
    tiers.tier,
    count(*) FILTER (is_current) AS eligible,
    count(*) FILTER (is_current AND counted.tier = tiers.tier) AS listed,
    count(*) FILTER (NOT is_current) AS reference,
    count(*) FILTER (NOT is_current AND counted.tier = tiers.tier) AS reference_listed,
    eligible * reference_listed / nullif(reference, 0) AS by_chance
FROM (VALUES (1), (2)) tiers (tier)
LEFT JOIN counted ON predicted_visits >= 2
GROUP BY tiers.tier
ORDER BY tiers.tier;
COMMENT ON MACRO TABLE course_watchlist_chance IS 'one tier of the watchlist, with how many entries it would have if nobody were converting.';
