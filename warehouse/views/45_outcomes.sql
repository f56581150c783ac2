-- The 95% interval of a Poisson count, by Byar's approximation.
CREATE OR REPLACE MACRO poisson_low(events) AS
    if(events = 0, 0, events * (1 - 1 / (9 * events) - 1.959964 / (3 * sqrt(events))) ** 3);
CREATE OR REPLACE MACRO poisson_high(events) AS
    (events + 1) * (1 - 1 / (9 * (events + 1)) + 1.959964 / (3 * sqrt(events + 1))) ** 3;

CREATE VIEW relapse_rates AS
SELECT
    cohort,
    if(grouping(site) = 1, 'All sites', site) AS site,
    count(*) AS patients,
    sum(person_years) AS person_years,
    sum(relapses)::BIGINT AS relapses,
    sum(relapses) / sum(person_years) AS rate,
    poisson_low(sum(relapses)) / sum(person_years) AS ci_low,
    poisson_high(sum(relapses)) / sum(person_years) AS ci_high
FROM follow_up
WHERE relapses IS NOT NULL AND person_years > 0
GROUP BY cohort, ROLLUP (site);
COMMENT ON VIEW relapse_rates IS 'the annualised relapse rate of one site, or of all, with its 95% Poisson interval. Where relapses are unknown there is no row.';
