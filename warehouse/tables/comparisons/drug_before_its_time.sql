-- Treatments that began two or more years before the drug was first tried in MS. The years are our
-- estimates of its first trials, long before approval, so that a trial's patients raise nothing.
WITH drugs (generic_name, first_tried) AS (VALUES
    ('glatiramer acetate', 1977), ('interferon beta', 1980), ('mitoxantrone', 1987),
    ('cladribine', 1990), ('alemtuzumab', 1991), ('stem cell transplant', 1995),
    ('natalizumab', 1996), ('daclizumab', 2000), ('dimethyl fumarate', 2001),
    ('teriflunomide', 2001), ('rituximab', 2001), ('fingolimod', 2003),
    ('ocrelizumab', 2008), ('ofatumumab', 2008), ('ponesimod', 2009),
    ('siponimod', 2009), ('ozanimod', 2012), ('diroximel fumarate', 2015),
    ('ublituximab', 2016), ('monomethyl fumarate', 2018)
)
SELECT patient_id, drug, start_date, first_tried
FROM treatment_spans JOIN drugs USING (generic_name)
WHERE cohort = $cohort AND year(start_date) <= first_tried - 2
