//! With the feature `torch`, links the program so that it finds libtorch and its GPU support.

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    if std::env::var_os("CARGO_FEATURE_TORCH").is_none() {
        return;
    }
    // So that it starts without `LD_LIBRARY_PATH`.
    if let Ok(libtorch) = std::env::var("LIBTORCH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{libtorch}/lib");
    }
    // CUDA registers itself as it is loaded, so nothing refers to it, and the linker would drop it.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg=-Wl,--no-as-needed,-ltorch");
    }
}
