//! Runs the library's example that `EXAMPLE` names, since Cargo does not tell a test where examples are built.

#[path = "../../instrument/examples"]
mod examples {
    pub mod count_calls;
    pub mod entry_call;
    pub mod generate_class;
    pub mod strip_logging;
    pub mod timer;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match &*std::env::var("EXAMPLE")? {
        "count_calls" => examples::count_calls::main(),
        "entry_call" => examples::entry_call::main(),
        "generate_class" => examples::generate_class::main(),
        "strip_logging" => examples::strip_logging::main(),
        "timer" => examples::timer::main(),
        other => Err(format!("there is no example {other}").into()),
    }
}
