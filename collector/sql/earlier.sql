-- What earlier days hold of the day's runs, so that nothing counts on two days.
-- DataFusion and Spark both run these files, in the order earlier, repeated, by_device, roll_up.
SELECT build, run, sequence, causes
FROM history
WHERE run IN (SELECT run FROM uploads)
