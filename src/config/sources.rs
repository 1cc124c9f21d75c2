//! Where settings come from: a TOML file and the environment, merged into one tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ::config::{File, FileFormat, Map, Source, Value, ValueKind};
use toml_parser::lexer::TokenKind;

use super::spelling::BACKSLASH_HINT;
use crate::diagnostics::Diagnostics;
use crate::text::{line_at, read_file};

/// It has two underscores, so that we ignore variables such as `SHICHEN_PORT`, which Kubernetes injects.
pub const PREFIX: &str = "SHICHEN__";
/// This one is for an image or a package, whose settings must give way to the user's file.
const DEFAULTS_PREFIX: &str = "SHICHEN_DEFAULT__";

/// Brackets and the dots in keys both count. A table's header is measured apart from the keys below it.
const MAX_DEPTH: usize = 16;
const MAX_VALUES: usize = 500_000;

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
}

/// A later layer overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    EnvironmentDefaults,
    File,
    Environment,
}

impl Layer {
    /// The layer of a value that came from `variable`, or else from the file.
    pub fn of(variable: Option<&str>) -> Self {
        match variable {
            None => Self::File,
            Some(name) if name.to_uppercase().starts_with(PREFIX) => Self::Environment,
            Some(_) => Self::EnvironmentDefaults,
        }
    }
}

impl Sources {
    pub fn with_process_environment(file: Option<PathBuf>) -> Self {
        let environment = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect();
        Self { file, environment }
    }

    /// The text is empty if no file was named.
    ///
    /// A file with no text is an error, because a failed deploy leaves one, and so does an editor while it saves. To
    /// serve the defaults then would put another clock in the game's place. Comments alone are someone's choice.
    pub fn read_file(&self) -> Result<String, String> {
        let Some(path) = &self.file else { return Ok(String::new()) };
        let text = read_file(path)?;
        if text.chars().all(|c| c.is_whitespace() || c == '\u{feff}') {
            return Err(format!("{}: the file is empty; for the defaults, put a comment in it", path.display()));
        }
        Ok(text)
    }

    pub fn file_name(&self) -> String {
        self.file.as_deref().unwrap_or(Path::new("config")).display().to_string()
    }

    /// The table of all settings. A value that a variable gave has that variable's name as its origin.
    pub(super) fn merge(&self, file_text: &str, diagnostics: &mut Diagnostics) -> Value {
        // Valid TOML is never rewritten.
        let file = parse_toml(file_text).or_else(|_| parse_toml(&without_paste_marks(file_text)));
        let file = file.map_err(|why| {
            let hint =
                if why.contains('"') && why.contains('\\') { format!("; {BACKSLASH_HINT}") } else { String::new() };
            format!("{}: {why}{hint}", self.file_name())
        });
        let mut root = Value::new(None, ValueKind::Table(diagnostics.ok_or_record(file).unwrap_or_default()));

        for prefix in [DEFAULTS_PREFIX, PREFIX] {
            for (name, text) in &self.environment {
                let split = name.split_at_checked(prefix.len());
                let Some((_, key)) = split.filter(|(start, _)| start.eq_ignore_ascii_case(prefix)) else { continue };
                diagnostics.ok_or_record(set(&mut root, key, name, text).map_err(|why| format!("{name}: {why}")));
            }
        }
        root
    }
}

/// Puts the `text` of `variable` into the tree at `key`, which is the likes of `CLOCK__TIME_SCALE`.
fn set(root: &mut Value, key: &str, variable: &String, text: &str) -> Result<(), String> {
    let is_default = Layer::of(Some(variable)) == Layer::EnvironmentDefaults;
    let mut value = root;
    for part in key.splitn(MAX_DEPTH, "__") {
        if value.kind == ValueKind::Nil {
            *value = Value::new(Some(variable), ValueKind::Table(Map::new()));
        }
        value = match &mut value.kind {
            ValueKind::Table(table) => {
                let name = name_meant_by(part, table.keys())?.cloned().unwrap_or_else(|| part.to_lowercase());
                table.entry(name).or_default()
            }
            // A default gives way to whatever the file has here.
            _ if is_default => return Ok(()),
            ValueKind::Array(items) => {
                let name = name_meant_by(part, items.iter().filter_map(name_of_item))?.cloned();
                let item = items.iter_mut().find(|item| name.is_some() && name_of_item(item) == name.as_ref());
                item.ok_or_else(|| format!("no table in that list has the name {part}"))?
            }
            _ => return Err(format!("{part} is inside a setting that is not a table")),
        };
    }
    if !is_default || value.kind == ValueKind::Nil {
        *value = Value::new(Some(variable), unquote(text));
    }
    Ok(())
}

/// Finds the name that a part of a variable's name stands for.
///
/// A variable is written in capitals, and a shell allows no punctuation in it but `_`. So `NIGHT_MARKET` stands for
/// `Night-Market`, unless another name is closer.
fn name_meant_by<'a>(
    part: &str,
    names: impl Iterator<Item = &'a String> + Clone,
) -> Result<Option<&'a String>, String> {
    let words = |name: &str| {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        Vec::from_iter(words.map(str::to_lowercase))
    };
    let (in_lower_case, in_words) = (part.to_lowercase(), words(part));
    let likenesses: [&dyn Fn(&str) -> bool; 3] =
        [&|name| name == part, &|name| name.to_lowercase() == in_lower_case, &|name| words(name) == in_words];
    for is_alike in likenesses {
        let mut alike = Vec::from_iter(names.clone().filter(|name| is_alike(name)));
        alike.sort();
        match alike[..] {
            [] => {}
            [name] => return Ok(Some(name)),
            [first, second, ..] => {
                return Err(format!("{part} could be {first:?} or {second:?}; want it spelled as one of those"));
            }
        }
    }
    Ok(None)
}

/// Months, seasons and phases are lists of tables, each of which has a `name`.
fn name_of_item(item: &Value) -> Option<&String> {
    let ValueKind::Table(table) = &item.kind else { return None };
    let ValueKind::String(name) = &table.get("name")?.kind else { return None };
    Some(name)
}

/// Docker's `--env-file` passes a value's quotes on.
fn unquote(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote));
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

/// The error is one line, which quotes the faulty line of `text` and ends with the cause.
pub fn parse_toml(text: &str) -> Result<Map<String, Value>, String> {
    check_size(text)?;
    File::from_str(text, FileFormat::Toml).collect().map_err(|error| {
        let message = error.to_string();
        // A line that starts with a bar only underlines the one above it.
        let lines = Vec::from_iter(message.lines().map(str::trim).filter(|line| !line.starts_with('|')));
        lines.join(": ")
    })
}

/// Refuses TOML that is too deep or too large before it is parsed.
///
/// The parser limits dotted keys and brackets each by itself. Together they can overflow the stack, which aborts the
/// process.
fn check_size(text: &str) -> Result<(), String> {
    // The depth just inside each open bracket.
    let mut open_brackets = Vec::new();
    let mut depth = 0;
    let mut values = 0;
    for token in toml_parser::Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                depth += 1;
                open_brackets.push(depth);
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => _ = open_brackets.pop(),
            TokenKind::Comma => depth = open_brackets.last().copied().unwrap_or(0),
            // Within brackets, a key's value may stand on a later line.
            TokenKind::Newline if open_brackets.is_empty() => depth = 0,
            _ => {}
        }
        if matches!(token.kind(), TokenKind::Equals | TokenKind::Comma | TokenKind::LeftSquareBracket) {
            values += 1;
        }
        if depth > MAX_DEPTH {
            let line = line_at(text, token.span().start());
            return Err(format!("line {line}: nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        if values > MAX_VALUES {
            return Err(format!("more than the limit of {MAX_VALUES} values"));
        }
    }
    Ok(())
}

/// Undoes what a web page, a chat or a word processor adds to TOML: Markdown's fences, curly quotes and odd spaces.
///
/// The text of strings and the numbers of lines stay as they are.
fn without_paste_marks(text: &str) -> String {
    let plain = |line: &str| if line.trim_start().starts_with("```") { String::new() } else { plain_line(line) };
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

fn plain_line(line: &str) -> String {
    /// Each opening quote, the one that closes it, and the quote that TOML wants for both.
    const QUOTES: [(char, char, char); 4] = [('"', '"', '"'), ('\'', '\'', '\''), ('“', '”', '"'), ('‘', '’', '\'')];

    let mut plain = String::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let after_first = &rest[first.len_utf8()..];
        let Some((_, closing, quote)) = QUOTES.into_iter().find(|(opening, ..)| *opening == first) else {
            plain.push(if first.is_whitespace() { ' ' } else { first });
            rest = after_first;
            continue;
        };
        let Some((string, after_string)) = after_first.split_once(closing) else { break };
        plain.push_str(&format!("{quote}{string}{quote}"));
        rest = after_string;
    }
    // What follows an unclosed quote stays as it is.
    plain + rest
}
