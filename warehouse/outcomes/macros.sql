-- Functions that derived tables, views and analysts share.

-- Null when the end comes before the start, so that a mistyped date never gives a negative age.
CREATE OR REPLACE MACRO years_between(first_day, last_day) AS
    CASE WHEN last_day >= first_day THEN (last_day - first_day) / 365.25 END;

-- Rounded because 1 - 0.92 falls just short of 0.08 in binary.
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

-- CIS counts. In a registry, an unrecorded course is taken for MS.
CREATE OR REPLACE MACRO has_ms(course) AS
    coalesce(course, 'RRMS') IN ('RRMS', 'SPMS', 'PPMS', 'CIS');

-- Has MS, had not left follow-up by the day, and was seen in the 24 months up to it.
-- `last_seen` is the last visit up to that day.
CREATE OR REPLACE MACRO is_active(course, exit_date, last_seen, day) AS
    has_ms(course)
    AND coalesce(exit_date > day, true)
    AND coalesce(last_seen >= day - INTERVAL 24 MONTH, false);
