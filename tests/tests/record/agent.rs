//! The agent in an installed app: how each API level attaches it, and `heap`.

use std::fs;

use dexlathe_tests::{Run, fixture, need};
use serde_json::{Value, json};

use crate::support::Phone;

fn record(api: &str) -> Option<Phone> {
    let phone = Phone::new()?;
    phone.set("api", api);
    phone
        .dexlathe("record app.apk --agent=sample=0")
        .option("--mapping", fixture("record/mapping.txt"))
        .succeeds();
    Some(phone)
}

fn row<'r>(rows: &'r Value, kind: &str) -> &'r Value {
    rows.as_array().unwrap().iter().find(|row| row["type"] == kind).unwrap_or_else(|| panic!("{rows:.4000}"))
}

#[test]
fn it_attaches_from_api_26_and_its_rows_and_snapshots_have_real_names() {
    for api in ["26", "28"] {
        let phone = need!(record(api));
        let log = fs::read_to_string(phone.path("process/stderr")).unwrap();
        assert_eq!(log.contains("W/Debug: attached libdexlathe.so"), api == "28", "{log}");

        phone.dexlathe("heap").succeeds();
        phone.dexlathe("pull").succeeds();
        let findings = &phone.dexlathe("report captures --format json").json()["agent"][0];
        let accounts = "com.example.demo.Accounts";
        let site = row(&findings["sites"], accounts);
        assert_eq!((&site["method"], &site["count"]), (&json!(format!("{accounts}.begin()")), &json!(1)));
        assert_eq!(site["stack"][0], format!("{accounts}.begin():70"));
        assert_eq!(row(&findings["heap"]["classes"], accounts)["count"], 1);
        let path = &findings["heap"]["retainers"][0]["path"];
        assert_eq!(path["steps"], json!([format!("{accounts}.current"), accounts]));
    }
}

#[test]
fn below_api_26_the_probes_record_alone() {
    let phone = need!(record("25"));
    assert_eq!(phone.processes_and_sales("captures"), (1, 7));
    let notes = phone.dexlathe("report captures --format json").json()["notes"].to_string();
    assert!(notes.contains("it needs Android 8.0"), "{notes}");
    phone.dexlathe("heap").is_refused(&["the agent is not running", "API 26"]);
}
