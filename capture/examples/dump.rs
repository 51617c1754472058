//! Prints all that a capture holds: `cargo run -p dexlathe-capture --example dump FILE`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a capture")?;
    println!("{:#?}", dexlathe_capture::Capture::read(&std::fs::read(path)?)?);
    Ok(())
}
