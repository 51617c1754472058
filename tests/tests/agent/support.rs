//! Running a program under the agent on the host ART.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use dexlathe_tests::{Run, Tool, compile_java, dexlathe, fixture, path_from};
use serde_json::Value;
use tempfile::TempDir;

/// A folder with the agent's library, and room for captures.
pub struct Lab {
    pub folder: TempDir,
    pub programs: &'static Path,
}

impl Lab {
    pub fn new() -> Option<Self> {
        static DEX: OnceLock<Option<PathBuf>> = OnceLock::new();
        let compile = || {
            let dex = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agent-programs.dex");
            compile_java("agent/programs", &dex, &[]).map(|()| dex)
        };
        let lab =
            Self { programs: DEX.get_or_init(compile).as_deref()?, folder: tempfile::tempdir().unwrap() };
        dexlathe().args(["agent", "--abi", "x86_64"]).option("-o", lab.path("agent.so")).succeeds();
        Some(lab)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Builds one of the fixtures' agents, and gives the option that loads it.
    pub fn compile(&self, name: &str) -> Option<String> {
        let (mut compile, library) = (Tool::find("cc")?.command(), self.path(&format!("{name}.so")));
        compile.args(["-O2", "-shared", "-fPIC"]).option("-I", path_from("DEXLATHE_ART")?.join("include"));
        compile.arg(fixture(&format!("agent/{name}.c"))).option("-o", &library).succeeds();
        Some(format!("-agentpath:{}", library.display()))
    }

    /// The library and its options, as ART takes them.
    pub fn agent(&self, options: &str) -> String {
        format!("{}=dir={},{options}", self.path("agent.so").display(), self.path("captures").display())
    }

    /// A run with no agent yet, which one can be attached to.
    pub fn debuggable(&self) -> Command {
        let mut command = Tool::art("dalvikvm").unwrap().command();
        command.args(["-Xcompiler-option", "--debuggable"]).option("-cp", self.programs);
        command
    }

    /// A run with the agent loaded at the start. The class to run comes next.
    pub fn loaded(&self, options: &str) -> Command {
        let mut command = Tool::art("dalvikvm").unwrap().command();
        command.arg("-Xplugin:libopenjdkjvmti.so").arg(format!("-agentpath:{}", self.agent(options)));
        command.option("-cp", self.programs);
        command
    }

    pub fn report(&self, format: &str) -> Command {
        let mut command = dexlathe();
        command.args(["report", "--format", format]).arg(self.folder.path());
        command
    }

    /// What the agent saw in the only process.
    pub fn findings(&self) -> Value {
        let report = self.report("json").json();
        assert_eq!(report["damage"], serde_json::json!([]));
        assert_eq!(report["agent"].as_array().unwrap().len(), 1, "{}", report["notes"]);
        report["agent"][0].clone()
    }
}

/// The first of `rows` whose `key` is `value`.
#[track_caller]
pub fn row<'a>(rows: &'a Value, key: &str, value: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no {value} in {:.3000}", rows.to_string()))
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}
