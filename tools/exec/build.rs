//! Compiles the shim, which the library then holds as bytes.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=src/protocol.rs");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    println!("cargo::rustc-check-cfg=cfg(supported)");
    let variable = |name| env::var(name).unwrap_or_default();
    let target = ["CARGO_CFG_TARGET_ARCH", "CARGO_CFG_TARGET_OS"].map(variable);
    if target != ["x86_64", "linux"] {
        return;
    }
    println!("cargo::rustc-cfg=supported");

    // Under `cargo clippy` the wrapper is clippy, which so checks the shim too.
    let wrapper = Some(variable("RUSTC_WORKSPACE_WRAPPER")).filter(|path| !path.is_empty());
    let mut rustc = Command::new(wrapper.as_ref().unwrap_or(&variable("RUSTC")));
    rustc.args(wrapper.map(|_| variable("RUSTC")));
    rustc.args(["shim/main.rs", "--crate-name=waylay_shim", "--edition=2024"]);
    rustc.args(["--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    // Code that could lie anywhere, linked to lie at the one high address in the script.
    rustc.arg("-Crelocation-model=pie");
    rustc.args((variable("CARGO_CFG_TARGET_ENV") == "musl").then_some("-Clink-self-contained=no"));
    for argument in [
        "-nostdlib",
        "-static",
        "-no-pie",
        "-Wl,--no-relax,--build-id=none,-z,norelro,-T,shim/link.ld",
    ] {
        rustc.arg(format!("-Clink-arg={argument}"));
    }
    rustc.arg("-o").arg(PathBuf::from(variable("OUT_DIR")).join("shim"));
    assert!(rustc.status().is_ok_and(|status| status.success()), "the shim does not compile");
}
