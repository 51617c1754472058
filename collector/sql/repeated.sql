-- The captures that the day has more than once.
SELECT build, run, sequence
FROM uploads
GROUP BY build, run, sequence
HAVING COUNT(*) > 1
