-- The day's file. Each of the dashboard's queries finds its rows together, in one section:
-- 0 has the sums over all devices, and 1, 2 and 3 have each device's runs, samples and causes.
WITH ranks AS (
    SELECT device, CAST(ROW_NUMBER() OVER (ORDER BY SUM(count) DESC, device) AS BIGINT) AS rank
    FROM by_device
    WHERE measure = 'run'
    GROUP BY device
)

SELECT CAST(section AS BIGINT) AS section, $1 AS date, rank, device,
    build, version, measure, key, line, exception, runs, count, total, low, high
FROM (
    SELECT 0 AS section, 0 AS rank, '' AS device, build, version, measure, key, line, exception,
        SUM(runs) AS runs, SUM(count) AS count, SUM(total) AS total, MIN(low) AS low, MAX(high) AS high
    FROM by_device
    GROUP BY build, version, measure, key, line, exception

    UNION ALL

    SELECT CASE WHEN measure = 'run' THEN 1 WHEN measure IN ('startup', 'frame', 'heap') THEN 2 ELSE 3 END AS section,
        rank, ranks.device, build, version, measure, key, line, exception, runs, count, total, low, high
    FROM by_device
    JOIN ranks ON ranks.device = by_device.device
) AS sums
ORDER BY section, rank, measure, build, version, key, line, exception
