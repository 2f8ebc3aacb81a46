//! The `tilegate` command.

fn main() -> std::process::ExitCode {
    tilegate::main()
}
