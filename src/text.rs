//! Reading text files, and making text safe to print.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const MAX_FILE_MIB: u64 = 16;

pub const NOT_UTF_8: &str = "these bytes are not UTF-8, or UTF-16 with a BOM; save the file as UTF-8";

/// Reads UTF-8, or UTF-16 with a BOM, with `\n` for line ends. The error names the file.
pub fn read_file(path: &Path) -> Result<String, String> {
    let text = read_file_leniently(path)?;
    check_encoding(path, &text)?;
    Ok(text)
}

/// Like `read_file`, but bytes that are no text become NULs. UTF-16 without its BOM has many of its own.
pub fn read_file_leniently(path: &Path) -> Result<String, String> {
    let bytes = read_bounded(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(if is_malformed { text.replace(char::REPLACEMENT_CHARACTER, "\0") } else { text })
}

/// Fails if `text`, which `read_file_leniently` gave for `path`, had bytes that are no text.
pub fn check_encoding(path: &Path, text: &str) -> Result<(), String> {
    match text.find('\0') {
        None => Ok(()),
        Some(offset) => Err(format!("{}:{}: {NOT_UTF_8}", path.display(), line_at(text, offset))),
    }
}

/// Reads a token or a password, without the white space around it.
pub fn read_secret(path: &Path) -> Result<String, String> {
    let secret = read_file(path)?.trim().to_owned();
    if secret.is_empty() { Err(format!("{}: the file is empty", path.display())) } else { Ok(secret) }
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("larger than the limit of {MAX_FILE_MIB} MiB")));
    }
    Ok(bytes)
}

/// The number of the line that holds byte `offset`, from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Escapes control characters, so that users' text cannot drive a terminal or forge a log line.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}
