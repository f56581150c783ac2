-- One row per patient and kind of data that was being recorded at some time in their follow-up.
--
-- Relapses are observed up to the last visit, and not up to a later contact. That contact would
-- often be a relapse or its steroids, so only the time that ends in a relapse would be added.
-- The same holds for events, except that no visit can follow a fatal one: see `events_known_until`.
WITH own AS (
    SELECT
        patient_id, site,
        unnest(['edss', 'relapses', 'treatments', 'mri', 'events']) AS kind,
        unnest([first_score, first_visit, first_visit, first_visit, first_visit]) AS first_day,
        unnest([last_observed_score, seen_until, treatment_known_until, in_contact_until, events_known_until]) AS last_day
    FROM store.contacts WHERE cohort = $cohort
)
FROM (
    SELECT
        patient_id, own.kind,
        greatest(first_day, recording.from_date) AS from_date,
        if(last_day > recording.to_date, recording.to_date, last_day) AS to_date,
        recording.from_date AS site_from_date,
        recording.to_date AS site_to_date
    FROM own JOIN site_recording recording
        ON recording.site IS NOT DISTINCT FROM own.site AND recording.kind = own.kind
    WHERE cohort = $cohort AND recorded AND first_day IS NOT NULL
)
WHERE from_date <= to_date
ORDER BY kind, patient_id
