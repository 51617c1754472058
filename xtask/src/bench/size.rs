//! Measuring and gating an app, against reading and writing its code with dexlib2.

use super::commands::Job;

pub const SIZE: Job = Job {
    name: "size",
    prepare: "rm -f budgets.toml; dexlathe gate --init --config budgets.toml
              dexlathe baseline in.apk -o base.json",
    ways: &[
        ("`dexlathe size`", "dexlathe size in.apk >/dev/null"),
        ("the same as JSON, with every method", "dexlathe size in.apk -o out/size.json"),
        ("`dexlathe gate`", "dexlathe gate in.apk --baseline base.json --config budgets.toml >/dev/null"),
        ("dexlib2 round trip", "\"$PEERS/run\" roundtrip in.apk out"),
        ("`gzip`, for the download size alone", "gzip <in.apk | wc -c"),
    ],
};
