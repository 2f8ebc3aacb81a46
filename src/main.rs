//! The `tilegate` command.

/// One thread often frees the results that another one allocated, which is slow with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tilegate::main()
}
