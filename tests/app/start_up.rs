//! The real CUDA code against a driver library that misbehaves as it starts.

use std::process::Command;

use crate::support::*;

/// Runs a check with a `libcuda.so` whose only function is a `cuInit` with this body.
fn check_with_driver(body: &str) -> (i32, serde_json::Value) {
    let home = Home::new();
    let source = home.write("cuda.rs", format!("#[no_mangle] pub extern \"C\" fn cuInit(_: u32) -> u32 {{ {body} }}"));
    let built = Command::new("rustc").args(["--crate-type=cdylib", &source, "--out-dir"]).arg(home.path()).status();
    assert!(built.unwrap().success());
    let ran = Ran::from(home.command(&["check", "--json"]).env("LD_LIBRARY_PATH", home.path()).output().unwrap());
    (ran.status, ran.json())
}

#[test]
fn an_unknown_code_a_missing_symbol_a_crash_and_a_hang_each_give_a_report() {
    let cases = [
        ("4242", "cuda-unavailable", "4242"),
        ("0", "cuda-unavailable", "the driver has no cuDeviceGetCount"),
        ("std::process::abort()", "cuda-unavailable", "crashed"),
        ("loop { std::thread::park() }", "driver-hang", "hung"),
        ("803", "driver-mismatch", "803"),
    ];
    each_at_once(&cases, |(body, code, said)| {
        let (status, report) = check_with_driver(body);
        assert!(status == 1 && has_finding(&report, code), "{body}: {}", report["findings"]);
        assert!(report["driver"]["cuda"].to_string().contains(said), "{}", report["driver"]);
    });
}
