//! Makes the scheduler's `sync` module take its primitives from `virtual-cores`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(simulated, checked, loom, shuttle, long_tests)");
    println!("cargo::rustc-cfg=simulated");
}
