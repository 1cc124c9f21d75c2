//! Checks every path through a locale's messages, also those that no hour of the day takes.

use std::collections::HashMap;
use std::fmt::{self, Display};

use fluent_syntax::ast::{CallArguments, Entry, Expression, InlineExpression, Pattern, PatternElement, VariantKey};

use super::messages::{MAX_TEXT_CHARS, TEMPLATE_ID, message_id, table_ids};
use super::source::Source;
use crate::clock::Period;
use crate::findings::Findings;

const TEMPLATE_VARIABLES: [&str; 7] = ["branch", "branch_index", "hour", "minute", "hh", "mm", "period"];
/// The only options of `NUMBER` that Fluent acts on.
const NUMBER_OPTIONS: [&str; 2] = ["minimumFractionDigits", "type"];
/// Fluent's plural rules overflow on long numbers, and it pads to any number of digits that it is asked for.
const MAX_DIGITS: usize = 9;
const MAX_REFERENCE_DEPTH: usize = 16;
const MAX_EXPRESSIONS: usize = 10_000;

/// Names the value of a message or a term, or one of its attributes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    name: &'a str,
    is_term: bool,
    attribute: Option<&'a str>,
}

impl<'a> Key<'a> {
    fn message(name: &'a str) -> Self {
        Self { name, is_term: false, attribute: None }
    }
}

/// Writes it as a reference to it is written.
impl Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.is_term { "-" } else { "" };
        match self.attribute {
            Some(attribute) => write!(f, "{prefix}{}.{attribute}", self.name),
            None => write!(f, "{prefix}{}", self.name),
        }
    }
}

/// A pattern, and where it was written.
#[derive(Clone, Copy)]
struct Definition<'a> {
    source: &'a Source,
    name: &'a str,
    pattern: &'a Pattern<&'a str>,
}

/// A reference that is being checked, and the variables that it was given.
struct Frame<'a> {
    key: Key<'a>,
    definition: Definition<'a>,
    variables: Vec<&'a str>,
}

pub struct Lint<'a> {
    definitions: HashMap<Key<'a>, Definition<'a>>,
    /// The chain of references that led to the pattern that is being checked.
    stack: Vec<Frame<'a>>,
    expression_count: usize,
    findings: Findings,
    pub uses_minutes: bool,
}

impl<'a> Lint<'a> {
    /// A converted source overrides those before it.
    pub fn run(sources: &'a [Source], findings: &mut Findings) -> Self {
        let mut lint = Self {
            definitions: HashMap::new(),
            stack: Vec::new(),
            expression_count: 0,
            findings: std::mem::take(findings),
            uses_minutes: false,
        };
        for source in sources {
            lint.add_definitions(source);
        }
        for table_id in table_ids() {
            let variables = if table_id == TEMPLATE_ID { TEMPLATE_VARIABLES.to_vec() } else { Vec::new() };
            if let Some(definition) = lint.message(table_id) {
                lint.check_reference(Key::message(definition.name), variables);
            }
        }
        *findings = std::mem::take(&mut lint.findings);
        lint
    }

    /// `file:line: id` of one of the game's strings.
    pub fn place_of(&self, table_id: u32) -> String {
        let place = |found: Definition| format!("{}: {}", found.source.place_of(found.name), found.name);
        self.message(table_id).map(place).unwrap_or_default()
    }

    fn message(&self, table_id: u32) -> Option<Definition<'a>> {
        let id = message_id(table_id);
        self.definitions.iter().find(|(key, _)| **key == Key::message(&id)).map(|(_, found)| *found)
    }

    fn add_definitions(&mut self, source: &'a Source) {
        let known: Vec<String> = table_ids().map(message_id).collect();
        for entry in source.resource.entries() {
            let (name, is_term, value, attributes) = match entry {
                Entry::Message(message) => (message.id.name, false, message.value.as_ref(), &message.attributes),
                Entry::Term(term) => (term.id.name, true, Some(&term.value), &term.attributes),
                _ => continue,
            };
            let place = source.place_of(name);
            if !is_term && name.to_ascii_lowercase().starts_with("table") && !known.iter().any(|id| id == name) {
                self.findings
                    .warn(format_args!("{place}: {name} is not read; want table-604 or table-1330 to table-1341"));
            }
            if let Some(pattern) = value {
                self.define(Key { name, is_term, attribute: None }, source, pattern);
            }
            for attribute in attributes {
                self.define(Key { name, is_term, attribute: Some(attribute.id.name) }, source, &attribute.value);
            }
        }
    }

    fn define(&mut self, key: Key<'a>, source: &'a Source, pattern: &'a Pattern<&'a str>) {
        let name = key.name;
        let Some(earlier) = self.definitions.insert(key, Definition { source, name, pattern }) else { return };
        if earlier.source.converted == source.converted {
            let place = source.place_of(name);
            let first = earlier.source.place_of(earlier.name);
            self.findings.error(format_args!("{place}: {name}: duplicate id; it is also at {first}"));
        }
    }

    fn error(&mut self, piece: &'a str, what: impl Display) {
        self.findings.error(with_place(self.current_definition(), piece, what));
    }

    fn warn(&mut self, piece: &'a str, what: impl Display) {
        self.findings.warn(with_place(self.current_definition(), piece, what));
    }

    fn current_definition(&self) -> Option<Definition<'a>> {
        self.stack.last().map(|frame| frame.definition)
    }

    fn variables(&self) -> &[&'a str] {
        self.stack.last().map_or(&[], |frame| &frame.variables)
    }

    fn check_reference(&mut self, key: Key<'a>, variables: Vec<&'a str>) {
        let name = key.name;
        let Some(&definition) = self.definitions.get(&key) else {
            let hint =
                if self.variables().contains(&name) { format!("; did you mean ${name}?") } else { String::new() };
            return self.error(name, format_args!("unknown reference {key}{hint}"));
        };
        if self.stack.iter().any(|frame| frame.key == key) {
            return self.error(name, format_args!("{key} refers to itself"));
        }
        if self.stack.len() >= MAX_REFERENCE_DEPTH || self.expression_count > MAX_EXPRESSIONS {
            return self.error(name, format_args!("too many references to follow at {key}"));
        }
        self.stack.push(Frame { key, definition, variables });
        self.check_pattern(definition.pattern);
        self.stack.pop();
    }

    fn check_pattern(&mut self, pattern: &'a Pattern<&'a str>) {
        for element in &pattern.elements {
            match element {
                PatternElement::TextElement { value } => {
                    self.check_text_length(value);
                    self.check_stray_variable(value);
                }
                PatternElement::Placeable { expression } => self.check_expression(expression),
            }
        }
    }

    fn check_text_length(&mut self, text: &'a str) {
        // An escape takes up to eight characters to write. The exact check comes with rendering.
        if text.len() > 8 * MAX_TEXT_CHARS {
            self.error(text, format_args!("longer than the limit of {MAX_TEXT_CHARS} characters"));
        }
    }

    /// Warns of text that a translator may have meant as a variable, but that Fluent shows literally.
    fn check_stray_variable(&mut self, text: &'a str) {
        if self.current_definition().is_none_or(|definition| definition.source.converted) {
            return;
        }
        let variables = TEMPLATE_VARIABLES.map(|name| format!("${name}"));
        let mut forms = variables.iter().map(String::as_str).chain(["%s", "%d"]);
        if let Some(form) = forms.find(|form| text.contains(form)) {
            self.warn(text, format_args!("{form} is shown as it stands; write a variable like {{ $branch }}"));
        }
    }

    fn check_expression(&mut self, expression: &'a Expression<&'a str>) {
        self.expression_count += 1;
        let (selector, variants) = match expression {
            Expression::Inline(inline) => return self.check_inline(inline),
            Expression::Select { selector, variants } => (selector, variants),
        };
        let selects_on = match selector {
            InlineExpression::VariableReference { id } => Some(id.name),
            _ => None,
        };
        // A term may select on a parameter that it was not given: it gets the default variant.
        let is_in_term = self.stack.iter().any(|frame| frame.key.is_term);
        if selects_on.is_none() || !is_in_term {
            self.check_inline(selector);
        }
        for variant in variants {
            if let (Some("period"), VariantKey::Identifier { name }) = (selects_on, &variant.key)
                && !variant.default
                && !Period::ALL.iter().any(|period| period.name() == *name)
            {
                self.warn(name, format_args!("$period is never [{name}]; it is morning, day, dusk or night"));
            }
            if let (Some("hh" | "mm"), VariantKey::NumberLiteral { value }) = (selects_on, &variant.key) {
                self.warn(value, format_args!("$hh and $mm are text, and never [{value}]; choose by $hour or $minute"));
            }
            self.check_pattern(&variant.value);
        }
    }

    fn check_inline(&mut self, inline: &'a InlineExpression<&'a str>) {
        match inline {
            InlineExpression::StringLiteral { value } => self.check_text_length(value),
            InlineExpression::NumberLiteral { value } if value.len() > MAX_DIGITS => {
                self.error(value, format_args!("a number has more than {MAX_DIGITS} digits"));
            }
            InlineExpression::NumberLiteral { .. } => {}
            InlineExpression::Placeable { expression } => self.check_expression(expression),
            InlineExpression::VariableReference { id } => self.check_variable(id.name),
            InlineExpression::FunctionReference { id, arguments } => self.check_function(id.name, arguments),
            InlineExpression::MessageReference { id, attribute } => {
                let key = Key { name: id.name, is_term: false, attribute: attribute.as_ref().map(|id| id.name) };
                self.check_reference(key, self.variables().to_vec());
            }
            InlineExpression::TermReference { id, attribute, arguments } => {
                let mut parameters = Vec::new();
                for argument in arguments.iter().flat_map(|arguments| &arguments.named) {
                    self.check_inline(&argument.value);
                    parameters.push(argument.name.name);
                }
                let key = Key { name: id.name, is_term: true, attribute: attribute.as_ref().map(|id| id.name) };
                self.check_reference(key, parameters);
            }
        }
    }

    fn check_variable(&mut self, name: &'a str) {
        self.uses_minutes |= matches!(name, "minute" | "mm");
        match self.variables() {
            known if known.contains(&name) => {}
            [] => self.error(name, format_args!("unknown variable ${name}; only table-604 gets variables")),
            known => self.error(name, format!("unknown variable ${name}; want one of ${}", known.join(", $"))),
        }
    }

    fn check_function(&mut self, name: &'a str, arguments: &'a CallArguments<&'a str>) {
        use InlineExpression::{NumberLiteral, VariableReference};
        if name != "NUMBER" {
            return self.error(name, format_args!("unknown function {name}; only NUMBER exists"));
        }
        match arguments.positional.as_slice() {
            [number @ NumberLiteral { .. }] => self.check_inline(number),
            [VariableReference { id }] if !matches!(id.name, "branch" | "hh" | "mm" | "period") => {
                self.check_variable(id.name)
            }
            _ => self.error(name, "NUMBER wants one number: $hour, $minute or $branch_index"),
        }
        for option in &arguments.named {
            let option_name = option.name.name;
            if !NUMBER_OPTIONS.contains(&option_name) {
                self.warn(option_name, format_args!("Fluent ignores {option_name}; for two digits, use $hh and $mm"));
            } else if matches!(option.value, NumberLiteral { value } if value.len() > 1) {
                self.error(option_name, format_args!("{option_name} is at most {MAX_DIGITS}"));
            }
        }
    }
}

/// Prefixes `what` with the file, line and id of `piece`.
fn with_place(within: Option<Definition>, piece: &str, what: impl Display) -> impl Display {
    fmt::from_fn(move |f| match within {
        Some(Definition { source, name, .. }) => write!(f, "{}: {name}: {what}", source.place_of(piece)),
        None => what.fmt(f),
    })
}
