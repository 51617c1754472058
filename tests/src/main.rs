//! The `dexlathe` command again: Cargo gives tests only the binaries of their own package.

fn main() -> std::process::ExitCode {
    dexlathe::main()
}
