//! Imports between the crate's modules point only down, as `docs/architecture.md` shows them.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

/// Each module, and those that it may use. It can name only modules that come before it in this list, so there is no cycle.
const LAYERS: [(&str, &[&str]); 19] = [
    ("clock", &[]),
    ("lock", &[]),
    ("stamp", &[]),
    ("text", &[]),
    ("transport", &["lock"]),
    ("diagnostics", &["text"]),
    ("host", &["clock"]),
    ("format", &["clock"]),
    ("proto", &["clock"]),
    ("rules", &["clock", "proto"]),
    ("locale", &["clock", "diagnostics", "lock", "rules", "stamp", "text"]),
    ("config", &["clock", "diagnostics", "locale", "rules", "text", "format"]),
    ("state", &["clock", "config", "format", "lock", "rules"]),
    ("events", &["clock", "rules", "state"]),
    ("client", &["clock", "host", "proto"]),
    ("store", &["clock", "config", "diagnostics", "host", "state", "text"]),
    (
        "daemon",
        &[
            "clock",
            "config",
            "events",
            "diagnostics",
            "host",
            "locale",
            "lock",
            "proto",
            "rules",
            "stamp",
            "state",
            "store",
            "text",
            "format",
        ],
    ),
    (
        "api",
        &["clock", "config", "daemon", "events", "locale", "lock", "proto", "rules", "state", "transport", "format"],
    ),
    (
        "cli",
        &[
            "api",
            "client",
            "clock",
            "config",
            "daemon",
            "diagnostics",
            "host",
            "locale",
            "proto",
            "rules",
            "store",
            "text",
            "format",
        ],
    ),
];

/// Test code may use anything.
fn source_files(path: &Path) -> Vec<PathBuf> {
    if path.file_stem().unwrap() == "tests" {
        return Vec::new();
    }
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| source_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn modules_used(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let first_name = |path: &str| path.chars().take_while(char::is_ascii_lowercase).collect();
    code.split("crate::").skip(1).map(first_name).collect()
}

#[test]
fn each_module_uses_only_the_layers_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in source_files(&source) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if ["fuzzing", "lib", "main"].contains(&module) {
            continue;
        }
        let layer = LAYERS.iter().position(|(name, _)| *name == module).unwrap();
        for used in modules_used(&file).into_iter().filter(|used| used != module) {
            let is_below = LAYERS[..layer].iter().any(|(name, _)| *name == used);
            assert!(is_below && LAYERS[layer].1.contains(&used.as_str()), "{} uses {used}", file.display());
        }
    }
}
