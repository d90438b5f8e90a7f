//! Gives the Windows executables their icon and version.

fn main() {
    println!("cargo::rerun-if-changed=assets/icon.ico");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows") {
        let mut resource = winresource::WindowsResource::new();
        resource.set_icon("assets/icon.ico").set("ProductName", "PeerScope").set("FileDescription", "PeerScope");
        // A plain Rust installation has no resource compiler, and must still build.
        if let Err(error) = resource.compile() {
            println!("cargo::warning=the executable gets no icon: {error}");
        }
    }
}
