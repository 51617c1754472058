//! The `dexlathe` command.

fn main() -> std::process::ExitCode {
    dexlathe::main()
}
