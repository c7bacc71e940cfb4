//! The command line of gpcurves.

fn main() -> std::process::ExitCode {
    gpcurves::cli::main()
}
