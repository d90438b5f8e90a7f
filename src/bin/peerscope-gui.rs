//! What Windows' shortcuts start. `peerscope.exe` is the same program for a terminal.

#![windows_subsystem = "windows"]

fn main() -> std::process::ExitCode {
    peerscope::main()
}
