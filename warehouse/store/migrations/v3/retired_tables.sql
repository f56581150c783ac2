-- Earlier formats stored this derived table. It is now a view of the same name.
DROP TABLE IF EXISTS patient_coverage;
