//! What the instrumenter bakes into the shim. `Settings.java` reads it.

/// The string constant in the shim to replace with [`Settings::encode`].
pub const SETTINGS_PLACEHOLDER: &str = "dexlathe settings placeholder";

/// What the recorder must know before the app has a `Context`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The app's package, which says where its files are. None for a bare DEX or jar.
    pub package: Option<String>,
    /// Ties captures to the symbol file.
    pub build_id: [u8; 16],
    /// How many method ids there are. Captures have it as the condition `methods`.
    pub methods: u32,
    /// How many site ids there are. Captures have it as the condition `sites`.
    pub sites: u32,
    /// Any text, which is copied to each capture. The recorder itself obeys `limit`, the capture's
    /// largest size in bytes, `estimates`, which is `off` to time every call, and `messages`, which
    /// is `off` to leave the main thread's messages untimed.
    pub conditions: Vec<(String, String)>,
}

impl Settings {
    /// The settings as one string: for each field its length in UTF-16 units, a colon and its text.
    pub fn encode(&self) -> String {
        let build_id = u128::from_be_bytes(self.build_id);
        let [high, low] = [build_id >> 64, build_id].map(|half| (half as i64).to_string());
        let [methods, sites] = [self.methods, self.sites].map(|count| count.to_string());
        [&high, &low, self.package.as_deref().unwrap_or_default(), "methods", &methods, "sites", &sites]
            .into_iter()
            .chain(self.conditions.iter().flat_map(|(key, value)| [key.as_str(), value]))
            .map(|field| format!("{}:{field}", field.encode_utf16().count()))
            .collect()
    }
}

/// Gives `text` back if it is fit for the condition `agent.options`, or else says why not.
pub fn check_agent_options(text: &str) -> Result<String, String> {
    match dexlathe_capture::agent::Options::parse(text.as_bytes()) {
        Ok((options, b"")) if options.limit.is_none() => Ok(text.to_owned()),
        Ok(_) => Err("the agent shares the probes' capture, so it takes no `dir` or `limit`".into()),
        Err(option) => Err(format!(
            "`{}` is none of sample=BYTES, depth=FRAMES, heap=exit|now|off, exceptions=on, methods=on",
            String::from_utf8_lossy(option)
        )),
    }
}
