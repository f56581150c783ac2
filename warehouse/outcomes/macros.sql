-- Functions that derived tables, views and analysts share.

-- The years between two days. Null if they are out of order, so that a mistyped date never gives a
-- negative age.
CREATE OR REPLACE MACRO years_between(first_day, last_day) AS
    CASE WHEN last_day >= first_day THEN (last_day - first_day) / 365.25 END;

-- Whether a class is in the conformal set. The limit is rounded because 1 - 0.92 is just under 0.08
-- in binary.
CREATE OR REPLACE MACRO in_conformal_set(p_value, confidence) AS
    p_value > round(1 - confidence, 9);

CREATE OR REPLACE MACRO conformal_classes(p_values, classes, confidence) AS
    list_filter(classes, lambda class, position: in_conformal_set(p_values[position], confidence));

-- A class name, 'both', 'neither', or with three classes 'a or b' and 'no class'.
CREATE OR REPLACE MACRO conformal_set(p_values, classes, confidence) AS
    CASE
        WHEN p_values IS NULL THEN NULL
        WHEN len(classes) = 2 THEN CASE
            WHEN in_conformal_set(least(p_values[1], p_values[2]), confidence) THEN 'both'
            WHEN in_conformal_set(p_values[1], confidence) THEN classes[1]
            WHEN in_conformal_set(p_values[2], confidence) THEN classes[2]
            ELSE 'neither'
        END
        WHEN NOT in_conformal_set(list_max(p_values), confidence) THEN 'no class'
        ELSE array_to_string(conformal_classes(p_values, classes, confidence), ' or ')
    END;

-- The first and last day that a date can be, when it may be only a month or a year.
CREATE OR REPLACE MACRO earliest_day(day, stated_as) AS
    CASE stated_as
        WHEN 'year' THEN make_date(year(day), 1, 1)
        WHEN 'month' THEN make_date(year(day), month(day), 1)
        ELSE day
    END;

CREATE OR REPLACE MACRO latest_day(day, stated_as) AS
    CASE stated_as
        WHEN 'year' THEN make_date(year(day), 12, 31)
        WHEN 'month' THEN last_day(day)
        ELSE day
    END;

-- The time axis of a day. An undated cohort's times are stand-in dates, as `warehouse/axes.py`
-- explains.
CREATE OR REPLACE MACRO time_axis(day) AS
    CASE WHEN day < DATE '3500-01-01' OR day >= DATE '4200-01-01' THEN 'calendar'
         WHEN day < DATE '3800-01-01' THEN 'age'
         WHEN day IS NOT NULL THEN 'study day' END;

-- An age in years, with just enough decimals to identify its day.
CREATE OR REPLACE MACRO age_in_years(days) AS
    round(days / 365.25, if(ceil(round(days / 365.25, 2) * 365.25 - 0.2) = days, 2, 3));

-- A stand-in date as an age or a study day. Null for a real date.
CREATE OR REPLACE MACRO age_or_study_day(day) AS
    CASE time_axis(day) WHEN 'age' THEN age_in_years(day - DATE '3600-01-01')
                        WHEN 'study day' THEN day - DATE '4000-01-01' END;

CREATE OR REPLACE MACRO calendar_year(day) AS
    CASE WHEN time_axis(day) = 'calendar' THEN year(day) END;

-- A day as text for a key. With the precision 'day', each day has a different text.
CREATE OR REPLACE MACRO day_text(day, stated_as) AS
    CASE
        WHEN time_axis(day) = 'calendar'
            THEN left(day::VARCHAR, CASE stated_as WHEN 'year' THEN 4 WHEN 'month' THEN 7 ELSE 10 END)
        WHEN time_axis(day) = 'study day' THEN printf('day %g', age_or_study_day(day))
        WHEN stated_as = 'year' THEN printf('age %g', floor(age_or_study_day(day)))
        ELSE printf('age %g', age_or_study_day(day))
    END;

-- A day with its precision, as pages take it. It sorts by the day.
CREATE OR REPLACE MACRO dated(day, stated_as) AS
    CASE WHEN day IS NOT NULL
         THEN {'day': day::DATE, 'stated_as': coalesce(stated_as::VARCHAR, 'day')} END;

-- Whether a course counts as MS. CIS does, and so does an unrecorded course.
CREATE OR REPLACE MACRO has_ms(course) AS
    coalesce(course, 'RRMS') IN ('RRMS', 'SPMS', 'PPMS', 'MS', 'CIS');

-- A plain 'MS' states no course, so it gives way to a course of MS that is recorded elsewhere.
CREATE OR REPLACE MACRO stated_course(course, other) AS
    if(course = 'MS' AND other IN ('RRMS', 'SPMS', 'PPMS'), other, coalesce(course, other));

-- Whether a patient has MS, had not left follow-up by the day, and was seen in the 24 months up to
-- it. `last_seen` is the last visit up to that day.
CREATE OR REPLACE MACRO is_active(course, exit_date, last_seen, day) AS
    has_ms(course)
    AND coalesce(exit_date > day, true)
    AND coalesce(last_seen >= day - INTERVAL 24 MONTH, false);

-- The last day whose rows count. If nobody stated the extract date, every row counts.
CREATE OR REPLACE MACRO counted_until(extract_date, stated) AS
    if(stated, extract_date, DATE '9999-12-31');

-- The day that is some months later. Null for an infinite number of months.
CREATE OR REPLACE MACRO months_later(day, months) AS
    (day + to_days(TRY_CAST(30 * (months % 1) AS INT)) + to_months(TRY_CAST(floor(months) AS INT)))::DATE;

-- The onset as seen from a visit's day. A patient who is seen for MS has had its onset, so an onset
-- that may be on or before that day is taken to be no later than it.
CREATE OR REPLACE MACRO onset_by(day, day_stated_as, onset, onset_stated_as) AS
    CASE WHEN earliest_day(onset, onset_stated_as) <= latest_day(day, day_stated_as)
         THEN least(onset, day) ELSE onset END;

-- Whether a site was recording a kind of data by the day. A null `from_date` means that it always
-- has.
CREATE OR REPLACE MACRO site_recorded_by(site_from_date, day) AS coalesce(site_from_date <= day, true);

-- Whether a site had not yet stopped recording a kind of data on the day.
CREATE OR REPLACE MACRO site_recorded_until(site_to_date, day) AS coalesce(day <= site_to_date, true);

-- The years from `opens` to `closes` that were observed. Null if none of that time was.
CREATE OR REPLACE MACRO years_within(opens, closes, from_date, to_date) AS
    CASE WHEN from_date IS NOT NULL THEN years_between(greatest(opens, from_date), least(closes, to_date)) END;

-- Two attacks begin at least 30 days apart. Thompson et al., Lancet Neurol 2018;17:162.
CREATE OR REPLACE MACRO is_same_attack(earlier_onset, later_onset) AS later_onset - earlier_onset < 30;

-- Whether a scan shows new or enhancing lesions. Null if it shows none but new ones were not counted.
CREATE OR REPLACE MACRO scan_is_active(new_t2_lesions, gd_brain, gd_spine) AS
    if(greatest(new_t2_lesions, gd_brain, gd_spine) > 0, true, new_t2_lesions > 0);

-- A relapse or a scan is recent by its date, and a worsening by the day on which it was confirmed.
CREATE OR REPLACE MACRO is_recent(day, as_of, months) AS day > months_later(as_of, -months);

-- The calendar months between two days, counted back from the later day, so that exactly 24 months
-- is 24 in any year.
CREATE OR REPLACE MACRO months_between(first_day, later_day) AS
    12 * (year(later_day) - year(first_day)) + month(later_day) - month(first_day)
    + (least(day(later_day), day(last_day(first_day))) - day(first_day)) / 31;

-- A drug's efficacy tier, 'none' for no drug, and 'other' for a drug without a tier.
CREATE OR REPLACE MACRO treatment_tier(treatment, efficacy) AS
    CASE WHEN treatment = 'none' THEN 'none' WHEN treatment IS NOT NULL THEN coalesce(efficacy, 'other') END;

-- A patient's course on a day. `course`, `diagnosed_from` and `spms_date` come from `patients`.
-- `visit_course` is the latest course that a visit up to the day recorded, on `course_seen_on`.
-- `last_seen` is the last visit up to the day.
CREATE OR REPLACE MACRO course_on(
    day, course, diagnosed_from, spms_date, first_spms_visit, visit_course, course_seen_on, last_seen
) AS
    CASE
        WHEN course_seen_on = last_seen AND NOT coalesce(spms_date > last_seen AND spms_date <= day, false)
            THEN stated_course(visit_course, if(spms_date <= day, 'SPMS', if(spms_date > day, 'RRMS', course)))
        WHEN spms_date <= day AND course IS DISTINCT FROM 'PPMS' THEN 'SPMS'
        -- Today's course of MS says nothing of the time before the diagnosis.
        WHEN diagnosed_from > day AND coalesce(course, 'RRMS') IN ('RRMS', 'SPMS', 'PPMS', 'MS') THEN visit_course
        WHEN course = 'PPMS' THEN course
        WHEN least(spms_date, first_spms_visit) > day THEN stated_course(visit_course, 'RRMS')
        ELSE stated_course(course, visit_course)
    END;

-- `covers` says whether a row of `treatment_spans` covers a day. `main_treatment` aggregates a
-- patient's covering rows, and prefers the latest disease-modifying drug. A drug that ended on an
-- unknown day may or may not have been taken on that day.
CREATE OR REPLACE MACRO covers(span, day) AS
    span.drug_class NOT IN ('relapse treatment', 'symptomatic')
    AND day BETWEEN span.start_date AND coalesce(span.in_course_until, day);

CREATE OR REPLACE MACRO main_treatment(span) AS
    max({
        disease_modifying: span.disease_modifying, start_date: span.start_date,
        generic_name: span.generic_name, drug_class: span.drug_class, efficacy: span.efficacy,
        course_start: span.course_start, end_unknown: span.end_unknown
    });

-- An aggregate: the EDSS on a past day, read off the straight line between the scores on either
-- side of that day. It is null if no score is that old.
CREATE OR REPLACE MACRO edss_days_ago(wanted, days_ago, score) AS round(
    arg_min(score, days_ago) FILTER (days_ago >= wanted)
    + (arg_max(score, days_ago) FILTER (days_ago < wanted) - arg_min(score, days_ago) FILTER (days_ago >= wanted))
    * (min(days_ago) FILTER (days_ago >= wanted) - wanted)
    / (min(days_ago) FILTER (days_ago >= wanted) - max(days_ago) FILTER (days_ago < wanted)), 2);

-- An aggregate: the least-squares slope over the chosen rows. For whole and half numbers it gives
-- the same digits in any row order, which `regr_slope` does not.
CREATE OR REPLACE MACRO exact_slope(x, y, chosen) AS
    (count(*) FILTER (chosen) * sum(x * y) FILTER (chosen) - sum(x) FILTER (chosen) * sum(y) FILTER (chosen))
    / (count(*) FILTER (chosen) * sum(x * x) FILTER (chosen) - sum(x) FILTER (chosen) ** 2);
