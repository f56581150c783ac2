-- One row per site and kind of data. Patients without a site count as one more site.
--
-- Taking a site's first row as its start would cut the quiet time before that row from every site,
-- and so raise every rate. A start is therefore suggested only on strong evidence: the month that
-- best divides the site's follow-up into a time with almost no rows and a time with many, where
-- chance cannot explain the difference. An end needs the same evidence, and no row at all after it.
-- The limits are ours, and `docs/outcomes.md` gives them.
WITH people AS (FROM store.contacts WHERE cohort = $cohort),
-- A site that begins late may enter a few earlier events in hindsight. An EDSS is never presumed
-- from the lack of a row, so any score shows that it was being recorded.
kinds AS (
    FROM (VALUES ('edss', 0), ('relapses', 0.1), ('treatments', 0.1), ('mri', 0.1), ('events', 0.1))
        kinds(kind, most_in_hindsight)
),
-- `day` is null for a row from before the first visit, which says nothing of the time after it.
entries AS (
    SELECT kind, patient_id, site,
           CASE WHEN last_day >= first_visit AND first_day <= if(kind = 'events', events_known_until, seen_until)
                THEN greatest(first_day, first_visit) END AS day
    FROM (
        SELECT 'edss' AS kind, cohort, patient_id, date AS first_day, date AS last_day FROM visits WHERE edss IS NOT NULL
        UNION ALL SELECT 'relapses', cohort, patient_id, date, date - 1 FROM relapses
        UNION ALL SELECT 'mri', cohort, patient_id, date, date FROM mri
        UNION ALL SELECT 'events', cohort, patient_id, date, date - 1 FROM events
        UNION ALL SELECT 'treatments', cohort, patient_id, start_date, coalesce(acts_until, 'infinity') FROM treatment_periods
        UNION ALL SELECT 'treatments', cohort, patient_id, start_date, NULL FROM treatments
    ) JOIN people USING (cohort, patient_id)
),
sites AS (
    SELECT site, kind, count(first_visit) AS patients_seen, min(first_visit) AS opened, max(seen_until) AS closed,
           sum(years_between(first_visit, seen_until)) AS person_years
    FROM people, kinds GROUP BY ALL
),
totals AS (
    SELECT site, kind, count(DISTINCT patient_id) AS patients_with_rows, count(day) AS rows_in_follow_up
    FROM entries GROUP BY ALL
),
moves AS (
    SELECT site, month, count(*) FILTER (change = 1) AS newcomers, sum(change) AS change
    FROM (
        SELECT site, unnest([1, -1]) AS change,
               date_trunc('month', unnest([first_visit, months_later(seen_until, 1)])) AS month
        FROM people WHERE time_axis(first_visit) = 'calendar' AND first_visit <= seen_until
    ) GROUP BY ALL
),
followed AS (
    SELECT months.site, months.month, newcomers,
           sum(change) OVER (PARTITION BY months.site ORDER BY months.month) AS patients
    FROM (SELECT site, unnest(range(min(month), max(month), INTERVAL 1 MONTH)) AS month FROM moves GROUP BY site) months
    LEFT JOIN moves ON (moves.site, moves.month) IS NOT DISTINCT FROM (months.site, months.month)
),
-- A patient counts once a month, so that an attack that was entered twice is no stronger evidence.
monthly AS (
    SELECT site, kind, date_trunc('month', day) AS month, count(DISTINCT patient_id) AS found, min(day) AS first_day
    FROM entries GROUP BY ALL
),
divisions AS (
    SELECT
        followed.site, kinds.kind, most_in_hindsight, first_day, followed.month, patients,
        sum(newcomers) OVER earlier AS patients_before,
        coalesce(sum(found) OVER earlier, 0) AS found_before, sum(patients) OVER earlier AS months_before,
        sum(found) OVER since AS found_since, sum(patients) OVER since AS months_left,
        -- At least a year's worth, so that a yearly round of scans is not taken for a start.
        greatest(sum(patients) OVER since, 12 * patients) AS months_since
    FROM followed CROSS JOIN kinds
    LEFT JOIN monthly
        ON (monthly.site, monthly.kind, monthly.month) IS NOT DISTINCT FROM (followed.site, kinds.kind, followed.month)
    WINDOW in_order AS (PARTITION BY followed.site, kinds.kind ORDER BY followed.month),
           earlier AS (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
           since AS (in_order ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
),
late_starts AS (
    SELECT site, kind, arg_max(first_day, log_likelihood_ratio) AS first_day
    FROM (
        SELECT
            *,
            (found_before + found_since) / (months_before + months_since) AS one_rate,
            found_before * ln(greatest(found_before, 1) / months_before / one_rate)
                + found_since * ln(found_since / months_since / one_rate) AS log_likelihood_ratio
        FROM divisions
        WHERE first_day IS NOT NULL AND patients_before >= 5
          AND found_before / months_before <= most_in_hindsight * found_since / months_since
    )
    WHERE log_likelihood_ratio >= 8 GROUP BY ALL
),
gaps AS (
    SELECT entries.site, entries.kind, first_day, day,
           lead(day) OVER (PARTITION BY entries.site, entries.kind ORDER BY day) AS next_day
    FROM entries LEFT JOIN late_starts late ON (entries.site, entries.kind) IS NOT DISTINCT FROM (late.site, late.kind)
    WHERE day >= coalesce(first_day, day)
),
-- A single round of scans, as at diagnosis, is no practice that could stop: its patients are overdue.
last_rows AS (
    SELECT site, kind, max(day) AS last_day, max(next_day - day) AS longest_gap
    FROM gaps GROUP BY ALL HAVING kind <> 'mri' OR count(DISTINCT year(day)) >= 3
),
-- A year's silence is needed, since rows may be entered late. An EDSS is observed only up to the last
-- score anyway, and patients may well go on with their drugs for years without a new row.
early_ends AS (
    SELECT sites.site, sites.kind,
           if(366 - dayofyear(last_day) <= longest_gap, make_date(year(last_day), 12, 31), last_day(last_day)) AS suggested_to
    FROM last_rows
    JOIN sites ON (sites.site, sites.kind) IS NOT DISTINCT FROM (last_rows.site, last_rows.kind)
    JOIN divisions ON (divisions.site, divisions.kind) IS NOT DISTINCT FROM (sites.site, sites.kind)
    WHERE sites.kind IN ('relapses', 'mri', 'events') AND month = last_day(last_day) + 1 AND patients >= 5
      AND closed - last_day > greatest(365, longest_gap) AND found_before * ln(1 + months_left / months_before) >= 8
),
silences AS (
    SELECT gaps.site, gaps.kind, first_day, coalesce(next_day, suggested_to) AS next_day, day
    FROM gaps LEFT JOIN early_ends ON (early_ends.site, early_ends.kind) IS NOT DISTINCT FROM (gaps.site, gaps.kind)
    WHERE first_day IS NOT NULL
),
-- A gap before the first row is no evidence of a late start if the site has had an equally long gap
-- since. The longest later gap also decides whether the start is 1 January or the first of the
-- month.
suggested AS (
    SELECT sites.site, sites.kind, max(coalesce(next_day, closed) - day) AS longest_silence,
           date_trunc(if(dayofyear(first_day) <= longest_silence, 'year', 'month'), first_day)::DATE AS suggested_from
    FROM silences JOIN sites ON (sites.site, sites.kind) IS NOT DISTINCT FROM (silences.site, silences.kind)
    GROUP BY sites.site, sites.kind, first_day, opened HAVING first_day - opened > longest_silence
),
suggestions AS (
    SELECT
        sites.site, sites.kind, patients_seen, coalesce(totals.patients_with_rows, 0) AS with_rows,
        -- Neither a few patients' rows, nor histories taken at the first visit, speak for a whole site.
        -- Most patients never have an event, so fewer of them need one.
        with_rows > CASE sites.kind WHEN 'edss' THEN 0 WHEN 'events' THEN patients_seen / 100
                                    ELSE least(patients_seen / 10, sqrt(patients_seen)) END
            AND (rows_in_follow_up > 0 OR coalesce(person_years, 0) < 100) AS suggested_recorded,
        if(suggested_recorded, suggested_from, NULL) AS suggested_from_date,
        if(suggested_recorded, suggested_to, NULL) AS suggested_to_date
    FROM sites
    LEFT JOIN totals ON (totals.site, totals.kind) IS NOT DISTINCT FROM (sites.site, sites.kind)
    LEFT JOIN suggested ON (suggested.site, suggested.kind) IS NOT DISTINCT FROM (sites.site, sites.kind)
    LEFT JOIN early_ends ON (early_ends.site, early_ends.kind) IS NOT DISTINCT FROM (sites.site, sites.kind)
)
SELECT
    suggestions.site, suggestions.kind,
    coalesce(statement.recorded, suggested_recorded) AS recorded,
    if(statement.recorded IS NULL, suggested_from_date, statement.from_date) AS from_date,
    if(statement.recorded IS NULL, suggested_to_date, statement.to_date) AS to_date,
    statement.recorded IS NOT NULL AS stated, stated_by, stated_at,
    suggested_recorded, suggested_from_date, suggested_to_date, patients_seen, with_rows AS patients_with_rows
FROM suggestions
LEFT JOIN (FROM store.stated_recording WHERE cohort = $cohort) statement
    ON (statement.site, statement.kind) IS NOT DISTINCT FROM (suggestions.site, suggestions.kind)
ORDER BY suggestions.site, suggestions.kind
