//! Checks every path through a locale's messages, also those that no hour of the day takes.

use std::collections::HashMap;
use std::fmt::Display;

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

/// A message's or term's name, whether it is a term, and one of its attributes.
type Key<'a> = (&'a str, bool, Option<&'a str>);

/// A pattern, and where it was written.
#[derive(Clone, Copy)]
struct Definition<'a> {
    source: &'a Source,
    name: &'a str,
    pattern: &'a Pattern<&'a str>,
}

pub struct Lint<'a> {
    definitions: HashMap<Key<'a>, Definition<'a>>,
    /// The chain of references that led here, each with the variables that it was given.
    stack: Vec<(Key<'a>, Definition<'a>, Vec<&'a str>)>,
    expressions: usize,
    findings: Findings,
    pub uses_minutes: bool,
}

impl<'a> Lint<'a> {
    /// A converted source overrides those before it.
    pub fn run(sources: &'a [Source], findings: &mut Findings) -> Self {
        let mut lint = Self {
            definitions: HashMap::new(),
            stack: Vec::new(),
            expressions: 0,
            findings: std::mem::take(findings),
            uses_minutes: false,
        };
        sources.iter().for_each(|source| lint.index(source));
        for table_id in table_ids() {
            let variables = if table_id == TEMPLATE_ID { TEMPLATE_VARIABLES.to_vec() } else { Vec::new() };
            if let Some(definition) = lint.message(table_id) {
                lint.follow((definition.name, false, None), variables);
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
        self.definitions.iter().find(|(key, _)| **key == (id.as_str(), false, None)).map(|(_, found)| *found)
    }

    fn index(&mut self, source: &'a Source) {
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
            let attributes = attributes.iter().map(|attribute| (Some(attribute.id.name), &attribute.value));
            for (attribute, pattern) in value.map(|value| (None, value)).into_iter().chain(attributes) {
                let earlier = self.definitions.insert((name, is_term, attribute), Definition { source, name, pattern });
                if let Some(earlier) = earlier.filter(|earlier| earlier.source.converted == source.converted) {
                    let first = earlier.source.place_of(earlier.name);
                    self.findings.error(format_args!("{place}: {name}: duplicate id; it is also at {first}"));
                }
            }
        }
    }

    fn error(&mut self, piece: &'a str, what: impl Display) {
        self.findings.error(placed(self.walked(), piece, what));
    }

    fn warn(&mut self, piece: &'a str, what: impl Display) {
        self.findings.warn(placed(self.walked(), piece, what));
    }

    fn walked(&self) -> Option<Definition<'a>> {
        self.stack.last().map(|&(_, definition, _)| definition)
    }

    fn variables(&self) -> &[&'a str] {
        self.stack.last().map_or(&[], |(_, _, variables)| variables)
    }

    fn follow(&mut self, key: Key<'a>, variables: Vec<&'a str>) {
        let (name, is_term, attribute) = key;
        let attribute = attribute.map(|attribute| format!(".{attribute}")).unwrap_or_default();
        let written = format!("{}{name}{attribute}", if is_term { "-" } else { "" });
        let Some(&definition) = self.definitions.get(&key) else {
            let hint =
                if self.variables().contains(&name) { format!("; did you mean ${name}?") } else { String::new() };
            return self.error(name, format_args!("unknown reference {written}{hint}"));
        };
        if self.stack.iter().any(|(outer, ..)| *outer == key) {
            return self.error(name, format_args!("{written} refers to itself"));
        }
        if self.stack.len() >= MAX_REFERENCE_DEPTH || self.expressions > MAX_EXPRESSIONS {
            return self.error(name, format_args!("too many references to follow at {written}"));
        }
        self.stack.push((key, definition, variables));
        self.pattern(definition.pattern);
        self.stack.pop();
    }

    fn pattern(&mut self, pattern: &'a Pattern<&'a str>) {
        for element in &pattern.elements {
            match element {
                PatternElement::TextElement { value } => {
                    self.text(value);
                    self.stray_variable(value);
                }
                PatternElement::Placeable { expression } => self.expression(expression),
            }
        }
    }

    fn text(&mut self, text: &'a str) {
        // An escape takes up to eight characters to write. The exact check comes with rendering.
        if text.len() > 8 * MAX_TEXT_CHARS {
            self.error(text, format_args!("longer than the limit of {MAX_TEXT_CHARS} characters"));
        }
    }

    /// What a translator may write for a variable, and Fluent shows as it stands.
    fn stray_variable(&mut self, text: &'a str) {
        let forms = TEMPLATE_VARIABLES.map(|name| format!("${name}")).into_iter().chain(["%s", "%d"].map(String::from));
        let is_handwritten = self.walked().is_some_and(|here| !here.source.converted);
        if let Some(form) = forms.filter(|_| is_handwritten).find(|form| text.contains(form)) {
            self.warn(text, format_args!("{form} is shown as it stands; write a variable like {{ $branch }}"));
        }
    }

    fn expression(&mut self, expression: &'a Expression<&'a str>) {
        self.expressions += 1;
        let (selector, variants) = match expression {
            Expression::Inline(inline) => return self.inline(inline),
            Expression::Select { selector, variants } => (selector, variants),
        };
        let selects_on = match selector {
            InlineExpression::VariableReference { id } => Some(id.name),
            _ => None,
        };
        // A term may select on a parameter that it was not given: it gets the default variant.
        if selects_on.is_none() || !self.stack.iter().any(|((_, is_term, _), ..)| *is_term) {
            self.inline(selector);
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
            self.pattern(&variant.value);
        }
    }

    fn inline(&mut self, inline: &'a InlineExpression<&'a str>) {
        match inline {
            InlineExpression::StringLiteral { value } => self.text(value),
            InlineExpression::NumberLiteral { value } if value.len() > MAX_DIGITS => {
                self.error(value, format_args!("a number has more than {MAX_DIGITS} digits"));
            }
            InlineExpression::NumberLiteral { .. } => {}
            InlineExpression::Placeable { expression } => self.expression(expression),
            InlineExpression::VariableReference { id } => self.variable(id.name),
            InlineExpression::FunctionReference { id, arguments } => self.function(id.name, arguments),
            InlineExpression::MessageReference { id, attribute } => {
                self.follow((id.name, false, attribute.as_ref().map(|id| id.name)), self.variables().to_vec());
            }
            InlineExpression::TermReference { id, attribute, arguments } => {
                let named = arguments.iter().flat_map(|arguments| &arguments.named);
                named.clone().for_each(|argument| self.inline(&argument.value));
                let parameters = named.map(|argument| argument.name.name).collect();
                self.follow((id.name, true, attribute.as_ref().map(|id| id.name)), parameters);
            }
        }
    }

    fn variable(&mut self, name: &'a str) {
        self.uses_minutes |= matches!(name, "minute" | "mm");
        match self.variables() {
            known if known.contains(&name) => {}
            [] => self.error(name, format_args!("unknown variable ${name}; only table-604 gets variables")),
            known => self.error(name, format!("unknown variable ${name}; want one of ${}", known.join(", $"))),
        }
    }

    fn function(&mut self, name: &'a str, arguments: &'a CallArguments<&'a str>) {
        use InlineExpression::{NumberLiteral, VariableReference};
        if name != "NUMBER" {
            return self.error(name, format_args!("unknown function {name}; only NUMBER exists"));
        }
        match arguments.positional.as_slice() {
            [number @ NumberLiteral { .. }] => self.inline(number),
            [VariableReference { id }] if !matches!(id.name, "branch" | "hh" | "mm" | "period") => {
                self.variable(id.name)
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

/// `what`, after the file, line and id of `piece`.
fn placed(within: Option<Definition>, piece: &str, what: impl Display) -> impl Display {
    std::fmt::from_fn(move |f| match within {
        Some(Definition { source, name, .. }) => write!(f, "{}: {name}: {what}", source.place_of(piece)),
        None => what.fmt(f),
    })
}
