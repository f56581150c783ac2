CREATE VIEW changes AS FROM store.changes;
COMMENT ON VIEW changes IS 'a row that a load added, or a cell that it updated or removed, with its old and new value.';
