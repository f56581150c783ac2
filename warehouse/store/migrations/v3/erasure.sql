-- The other id, where a check took two ids for one person. It outlasts their merging.
ALTER TABLE store.raised_problems ADD COLUMN paired_with VARCHAR;
ALTER TABLE store.displaced_raised_problems ADD COLUMN paired_with VARCHAR;

-- The digests of the ids that had left a cohort when an erasure cleared their history. They tell a
-- later withdrawal of such a patient from a mistyped id.
CREATE TABLE store.departed (cohort VARCHAR NOT NULL, digest VARCHAR NOT NULL);
