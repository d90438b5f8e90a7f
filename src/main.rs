fn main() -> std::process::ExitCode {
    peerscope::main()
}
