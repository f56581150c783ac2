-- The problems that were found in the files of `$table`, except those that a later export has
-- replaced. `stored` has the table's rows, each with its `row_key`.
WITH table_loads AS (
    FROM store.loads WHERE cohort = $cohort AND table_name = $table
),
found AS (
    SELECT reported.*, last_load_id
    FROM store.load_problems reported JOIN table_loads USING (load_id)
    -- The same fault in several exports is listed from the latest.
    QUALIFY last_load_id = max(last_load_id) OVER (
        PARTITION BY patient_id, site, row_key, problem, column_name, value
    )
),
theirs AS (
    FROM stored SEMI JOIN found USING (patient_id)
),
patients_since AS (
    SELECT patient_id, min(load_id) AS oldest FROM theirs GROUP BY ALL
),
sites_since AS (
    SELECT site, min(load_id) AS oldest FROM stored GROUP BY ALL
),
columns_last_read AS (
    SELECT column_name, max(load_id) AS last_read
    FROM (SELECT load_id, unnest(columns_read) AS column_name FROM table_loads) GROUP BY ALL
)
SELECT
    found.load_id, found.line, found.patient_id, found.row_key,
    found.column_name, value, check_name, problem, action,
    coalesce(found.site, on_its_line.site, own.site) AS site,
    CASE
        WHEN found.column_name IS NOT NULL AND value IS NOT NULL THEN format(
            '{} is “{}”{}.',
            coalesce($labels[list_position($names, found.column_name)], found.column_name), value,
            coalesce(' in the row for ' || replace(nullif(found.row_key, ''), ' | ', ', '), '')
        )
        WHEN value <> '' THEN 'The row has: ' || value
        ELSE 'The row for ' || replace(nullif(found.row_key, ''), ' | ', ', ') || '.'
    END AS details
FROM found
LEFT JOIN theirs on_its_line ON (on_its_line.load_id, on_its_line.line) = (found.load_id, found.line)
LEFT JOIN theirs same_row
    ON same_row.patient_id = found.patient_id AND same_row.row_key IS NOT DISTINCT FROM found.row_key
LEFT JOIN patient_details own ON own.cohort = $cohort AND own.patient_id = found.patient_id
LEFT JOIN patients_since ON patients_since.patient_id = found.patient_id
LEFT JOIN sites_since ON sites_since.site = coalesce(found.site, own.site)
LEFT JOIN columns_last_read ON columns_last_read.column_name = found.column_name
WHERE CASE
    -- If the row is stored, its problem stands until that row is sent again with that column.
    WHEN same_row.load_id IS NOT NULL THEN least(same_row.load_id, last_read) <= last_load_id
    -- Otherwise the problem stands until all rows of its patient are sent again. If the patient has
    -- none, its site's rows decide, and then its table's.
    ELSE coalesce(patients_since.oldest, sites_since.oldest, (SELECT min(oldest) FROM sites_since), 0)
         <= last_load_id
END
