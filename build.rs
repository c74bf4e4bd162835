//! Links the binary at a fixed address on Linux.
//!
//! A position-independent binary has its pointers rewritten at each start, which takes a tenth of a
//! hook's time and 80 KiB in every waiting process. The stack, the heap and the C library still get
//! random addresses.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_glibc = var("TARGET").is_ok_and(|target| target.contains("-linux-gnu"));
    // A static link takes other flags, which `.github/build-release` gives it.
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if is_glibc && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
