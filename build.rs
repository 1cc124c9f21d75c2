//! Compiles the .proto files with protox, so that building needs no `protoc`.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    // `include_dir!` notices a change to a file that it has embedded, but not a new file.
    for folder in ["viewer", "widget", "render", "console"] {
        println!("cargo::rerun-if-changed=clients/web/{folder}");
    }
    let mut compiler = protox::Compiler::new(["proto"])?;
    compiler
        .include_imports(true)
        .include_source_info(true)
        .open_files(["clock", "ingest", "admin"].map(|name| format!("shichen/v1/{name}.proto")))?;

    let descriptors = Path::new(&env::var("OUT_DIR")?).join("descriptors.bin");
    fs::write(descriptors, compiler.encode_file_descriptor_set())?;

    // Servers are generated apart from the messages and clients, because they are not public.
    let servers = Path::new(&env::var("OUT_DIR")?).join("servers");
    fs::create_dir_all(&servers)?;
    tonic_prost_build::configure()
        .build_client(false)
        .extern_path(".shichen.v1", "crate::proto")
        .out_dir(servers)
        .compile_fds(compiler.file_descriptor_set())?;

    let mut messages = tonic_prost_build::Config::new();
    messages.enable_type_names();
    tonic_prost_build::configure()
        .build_server(false)
        .build_transport(true)
        .compile_fds_with_config(compiler.file_descriptor_set(), messages)?;
    Ok(())
}
