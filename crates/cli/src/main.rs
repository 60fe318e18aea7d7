//! The `swarmboy` command.

fn main() -> std::process::ExitCode {
    let itself = std::env::current_exe().map(|path| vec![path.into()]).unwrap_or_default();
    swarmboy_cli::run(&itself, std::env::args_os().skip(1)).into()
}
