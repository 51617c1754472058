"""Makes the collector's daily roll-ups with Spark, for days too large for one machine.

    spark-submit roll_up.py DATA [DAY...]

It runs the collector's own SQL, from the folder `sql` beside this one, and names its files as the collector
does (`src/store/layout.rs`), so either may sum any day.
"""

import argparse
import re
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

SQL = Path(__file__).resolve().parent.parent / "sql"

# How many days back a retry is recognised. `src/limits.rs` has the same number.
RETRY_DAYS = 30

PART_NAME = re.compile(r"([^-]*)-(\d+)-(\d+)\.parquet")


class Part(NamedTuple):
    """A file of uploads."""

    path: str
    commits: int
    """How many of its commits no part before it has."""


class Data:
    """The collector's folder or bucket, through Hadoop's file system interface."""

    def __init__(self, spark: SparkSession, root: str) -> None:
        self.root = re.sub(r"^s3://", "s3a://", root).rstrip("/")
        jvm: Any = spark._jvm
        self.hadoop_path = jvm.org.apache.hadoop.fs.Path
        self.files = self.path("").getFileSystem(spark._jsc.hadoopConfiguration())
        # A local file system would leave a checksum file beside each roll-up.
        self.files.setWriteChecksum(False)

    def path(self, name: str) -> Any:
        return self.hadoop_path(f"{self.root}/{name}")

    def exists(self, name: str) -> bool:
        return bool(self.files.exists(self.path(name)))

    def names(self, folder: str) -> list[str]:
        statuses = self.files.listStatus(self.path(folder)) if self.exists(folder) else []
        return [status.getPath().getName() for status in statuses]

    def parts(self, day: date) -> Iterator[Part]:
        """The day's files of uploads, but for those that a wider one replaces."""
        folder = f"uploads/day={day}"
        names = filter(None, map(PART_NAME.fullmatch, self.names(folder)))
        following: dict[str, int] = {}
        for name in sorted(names, key=lambda name: (int(name[2]), -int(name[3]))):
            first, end = max(int(name[2]), following.get(name[1], 0)), int(name[3]) + 1
            if first < end:
                following[name[1]] = end
                yield Part(f"{self.root}/{folder}/{name[0]}", end - first)


def query(name: str) -> str:
    """One of the collector's queries, in Spark's dialect."""
    return (SQL / f"{name}.sql").read_text(encoding="utf-8").replace("UNNEST(", "EXPLODE(").replace("$1", "?")


def roll_up(spark: SparkSession, data: Data, day: date) -> str:
    """Sums one day, unless that has been done, and says what happened."""
    own, *before = (list(data.parts(day - timedelta(back))) for back in range(RETRY_DAYS + 1))
    if not own:
        return "no uploads"
    tally = "-".join(str(sum(part.commits for part in parts)) for parts in (own, before[0]))
    target = f"rollups/day={day}/{tally}.parquet"
    if data.exists(target):
        return "up to date"

    uploads = spark.read.parquet(*(part.path for part in own))
    uploads.createOrReplaceTempView("uploads")
    paths = [part.path for parts in before for part in parts]
    history = spark.read.schema(uploads.schema).parquet(*paths) if paths else uploads.limit(0)
    history.createOrReplaceTempView("history")
    for table in ("earlier", "repeated", "by_device"):
        spark.sql(query(table)).cache().createOrReplaceTempView(table)

    # Written aside and then moved, so that the dashboard sees all of it or nothing.
    aside = f"spark/{uuid.uuid4()}"
    try:
        sums = spark.sql(query("roll_up"), args=[str(day)]).coalesce(1)
        sums.write.option("parquet.block.row.count.limit", 4096).parquet(f"{data.root}/{aside}")
        (written,) = (name for name in data.names(aside) if name.endswith(".parquet"))
        data.files.mkdirs(data.path(target).getParent())
        if not data.files.rename(data.path(f"{aside}/{written}"), data.path(target)) and not data.exists(
            target
        ):
            raise OSError(f"{data.root}/{target} could not be written")
    finally:
        data.files.delete(data.path(aside), True)
        spark.catalog.clearCache()
    return f"wrote {target}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Makes the collector's daily roll-ups with Spark.")
    parser.add_argument("data", help="the collector's --data: a folder, or s3://BUCKET/PREFIX")
    parser.add_argument(
        "days", nargs="*", type=date.fromisoformat, help="as 2027-01-31; by default, yesterday"
    )
    arguments = parser.parse_args()
    spark = SparkSession.builder.appName("dexlathe roll-ups").getOrCreate()
    data = Data(spark, arguments.data)
    if not data.exists("store.json"):
        print(f"error: {arguments.data}: no collector keeps its data here", file=sys.stderr)
        return 2
    for day in arguments.days or [datetime.now(UTC).date() - timedelta(1)]:
        print(f"{day}: {roll_up(spark, data, day)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
