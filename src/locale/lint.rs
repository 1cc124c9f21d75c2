//! Checks every path through a locale's messages, also those that no hour of the day takes.

use std::collections::HashMap;
use std::fmt::Display;

use fluent_syntax::ast::{CallArguments, Expression, InlineExpression, Pattern, PatternElement, VariantKey};

use super::messages::{MAX_TEXT_CHARS, TEMPLATE_ID, message_id, table_ids};
use super::reference::Reference;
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

/// A reference that is being checked, and the variables that it was given.
struct Frame<'a> {
    reference: Reference,
    source: &'a Source,
    variables: Vec<&'a str>,
}

pub struct Lint<'a> {
    sources: HashMap<&'a str, &'a Source>,
    /// The chain of references that led to the pattern that is being checked.
    stack: Vec<Frame<'a>>,
    expression_count: usize,
    pub findings: Findings,
    pub uses_minutes: bool,
}

impl<'a> Lint<'a> {
    pub fn run(sources: &'a [Source]) -> Self {
        let mut lint = Self {
            sources: sources.iter().map(|source| (source.id.as_str(), source)).collect(),
            stack: Vec::new(),
            expression_count: 0,
            findings: Findings::default(),
            uses_minutes: false,
        };
        for table_id in table_ids() {
            let variables = if table_id == TEMPLATE_ID { TEMPLATE_VARIABLES.to_vec() } else { Vec::new() };
            let reference = Reference::message(&message_id(table_id), None);
            if let Some((source, pattern)) = lint.resolve(&reference) {
                lint.check_in_frame(Frame { reference, source, variables }, pattern);
            }
        }
        lint
    }

    fn resolve(&self, reference: &Reference) -> Option<(&'a Source, &'a Pattern<&'a str>)> {
        let source = *self.sources.get(reference.id.as_str())?;
        Some((source, source.pattern(reference.attribute.as_deref())?))
    }

    fn error(&mut self, piece: &'a str, what: impl Display) {
        self.findings.error(self.with_place(piece, what));
    }

    fn warn(&mut self, piece: &'a str, what: impl Display) {
        self.findings.warn(self.with_place(piece, what));
    }

    /// Prefixes `what` with the file, line and id of `piece`.
    fn with_place(&self, piece: &str, what: impl Display) -> String {
        match self.current_source() {
            Some(source) => format!("{}: {what}", source.place_of(piece)),
            None => what.to_string(),
        }
    }

    fn current_source(&self) -> Option<&'a Source> {
        self.stack.last().map(|frame| frame.source)
    }

    fn variables(&self) -> &[&'a str] {
        self.stack.last().map_or(&[], |frame| &frame.variables)
    }

    /// `name` is the reference as it stands in the source.
    fn check_reference(&mut self, name: &'a str, reference: Reference, variables: Vec<&'a str>) {
        let Some((source, pattern)) = self.resolve(&reference) else {
            let hint =
                if self.variables().contains(&name) { format!("; did you mean ${name}?") } else { String::new() };
            return self.error(name, format_args!("unknown reference {reference}{hint}"));
        };
        if self.stack.iter().any(|frame| frame.reference == reference) {
            return self.error(name, format_args!("{reference} refers to itself"));
        }
        if self.stack.len() >= MAX_REFERENCE_DEPTH || self.expression_count > MAX_EXPRESSIONS {
            return self.error(name, format_args!("too many references to follow at {reference}"));
        }
        self.check_in_frame(Frame { reference, source, variables }, pattern);
    }

    fn check_in_frame(&mut self, frame: Frame<'a>, pattern: &'a Pattern<&'a str>) {
        self.stack.push(frame);
        self.check_pattern(pattern);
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
        if self.current_source().is_none_or(|source| source.file.is_converted) {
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
        let is_in_term = self.stack.iter().any(|frame| frame.reference.is_term());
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
                let reference = Reference::message(id.name, attribute.as_ref());
                self.check_reference(id.name, reference, self.variables().to_vec());
            }
            InlineExpression::TermReference { id, attribute, arguments } => {
                let mut parameters = Vec::new();
                for argument in arguments.iter().flat_map(|arguments| &arguments.named) {
                    self.check_inline(&argument.value);
                    parameters.push(argument.name.name);
                }
                self.check_reference(id.name, Reference::term(id.name, attribute.as_ref()), parameters);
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
