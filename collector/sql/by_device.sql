-- The day's sums for each device. A capture, a run, and a run's having a cause each count where first seen.
WITH first_copies AS (
    SELECT build, version, device, run, sequence, samples, causes
    FROM uploads
    LEFT ANTI JOIN repeated USING (build, run, sequence)

    UNION ALL

    -- Only these few need sorting, and so to be held in memory.
    SELECT build, version, device, run, sequence, samples, causes
    FROM (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY run, sequence, build ORDER BY received) AS arrival
        FROM uploads
        LEFT SEMI JOIN repeated USING (build, run, sequence)
    ) AS numbered
    WHERE arrival = 1
),
fresh AS (
    SELECT * FROM first_copies LEFT ANTI JOIN earlier USING (build, run, sequence)
),
runs AS (
    SELECT build, version, device, run, COUNT(*) AS captures
    FROM fresh
    GROUP BY build, version, device, run
),
causes_of_runs AS (
    SELECT build, version, device, run,
        fact.measure AS measure, fact.key AS key, fact.line AS line, fact.exception AS exception,
        SUM(fact.count) AS count, SUM(fact.total) AS total, MIN(fact.low) AS low, MAX(fact.high) AS high
    FROM (SELECT build, version, device, run, UNNEST(causes) AS fact FROM fresh) AS facts
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
),
known_causes AS (
    SELECT DISTINCT build, run,
        fact.measure AS measure, fact.key AS key, fact.line AS line, fact.exception AS exception
    FROM (SELECT build, run, UNNEST(causes) AS fact FROM earlier) AS facts
)

SELECT found.build, version, device, found.measure, found.key, found.line, found.exception,
    COUNT(*) - COUNT(known.run) AS runs,
    SUM(count) AS count, SUM(total) AS total, MIN(low) AS low, MAX(high) AS high
FROM causes_of_runs AS found
LEFT JOIN known_causes AS known
    ON known.run = found.run AND known.build = found.build AND known.measure = found.measure
    AND known.key = found.key AND known.line = found.line AND known.exception = found.exception
GROUP BY 1, 2, 3, 4, 5, 6, 7

UNION ALL

SELECT runs.build, version, device, 'run' AS measure, 0 AS key, 0 AS line, 0 AS exception,
    COUNT(*) - COUNT(known.run) AS runs,
    SUM(captures) AS count, 0 AS total, 0 AS low, 0 AS high
FROM runs
LEFT JOIN (SELECT DISTINCT build, run FROM earlier) AS known ON known.run = runs.run AND known.build = runs.build
GROUP BY 1, 2, 3

UNION ALL

SELECT build, version, device, fact.measure AS measure, fact.key AS key, 0 AS line, 0 AS exception,
    0 AS runs,
    SUM(fact.count) AS count, 0 AS total, MIN(fact.low) AS low, MAX(fact.high) AS high
FROM (SELECT build, version, device, UNNEST(samples) AS fact FROM fresh) AS facts
GROUP BY 1, 2, 3, 4, 5
