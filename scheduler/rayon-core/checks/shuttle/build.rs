//! Makes a crate's `sync` module take its primitives from shuttle.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(checked, simulated, loom, shuttle, long_tests)");
    println!("cargo::rustc-cfg=checked");
    println!("cargo::rustc-cfg=shuttle");
}
