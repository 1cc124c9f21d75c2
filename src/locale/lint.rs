//! Checks every path through a locale's messages, also those that no hour of the day takes.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;

use fluent_syntax::ast::{CallArguments, Expression, InlineExpression, Pattern, PatternElement, Variant, VariantKey};

use super::date_variables;
use super::messages::{DATE_ID, MAX_TEXT_CHARS, TEMPLATE_ID, is_almanac_message, message_id, table_ids};
use super::number::{self, FRACTION_DIGITS, INTEGER_DIGITS, MAX_DIGITS, NUMBERING_SYSTEM};
use super::reference::Reference;
use super::source::Source;
use super::variables::Variable;
use crate::diagnostics::Diagnostics;

const MAX_REFERENCE_DEPTH: usize = 16;
const MAX_EXPRESSIONS: usize = 10_000;
/// The source that the check reads, with a message counted once for each reference to it.
const MAX_SOURCE_MIB: usize = 4;
/// The variants that one text is chosen from. Fluent compares them in turn, for each minute of the day.
const MAX_VARIANTS_PER_TEXT: usize = 500;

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
    source_bytes: usize,
    has_passed_a_limit: bool,
    /// The most variants that Fluent compares on its way to the place that is being checked.
    variants_compared: usize,
    pub diagnostics: Diagnostics,
    pub used_variables: BTreeSet<Variable>,
    /// The worlds that a selector on `$world` names.
    pub named_worlds: BTreeSet<String>,
}

impl<'a> Lint<'a> {
    pub fn run(sources: &'a [Source]) -> Self {
        let mut lint = Self {
            sources: sources.iter().map(|source| (source.id.as_str(), source)).collect(),
            stack: Vec::new(),
            expression_count: 0,
            source_bytes: 0,
            has_passed_a_limit: false,
            variants_compared: 0,
            diagnostics: Diagnostics::default(),
            used_variables: BTreeSet::new(),
            named_worlds: BTreeSet::new(),
        };
        let almanac_ids = sources.iter().map(|source| source.id.clone()).filter(|id| is_almanac_message(id));
        for id in table_ids().map(message_id).chain(almanac_ids) {
            let variables = variables_of(&id);
            let reference = Reference::message(&id, None);
            if let Some((source, pattern)) = lint.resolve(&reference) {
                lint.check_string(Frame { reference, source, variables }, pattern);
            }
        }
        lint
    }

    fn check_string(&mut self, frame: Frame<'a>, pattern: &'a Pattern<&'a str>) {
        let place = frame.source.place();
        self.variants_compared = 0;
        self.check_in_frame(frame, pattern);
        if self.variants_compared > MAX_VARIANTS_PER_TEXT {
            self.diagnostics.error(format_args!(
                "{place}: one text is chosen from more than the limit of {MAX_VARIANTS_PER_TEXT} variants; \
                 nest the selectors, as $minute within $hour"
            ));
        }
    }

    fn resolve(&self, reference: &Reference) -> Option<(&'a Source, &'a Pattern<&'a str>)> {
        let source = *self.sources.get(reference.id.as_str())?;
        Some((source, source.pattern(reference.attribute.as_deref())?))
    }

    fn error(&mut self, piece: &'a str, what: impl Display) {
        self.diagnostics.error(self.with_place(piece, what));
    }

    fn warn(&mut self, piece: &'a str, what: impl Display) {
        self.diagnostics.warn(self.with_place(piece, what));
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
        // Every further reference would repeat the error.
        if self.has_passed_a_limit {
            return;
        }
        self.source_bytes += source.resource.source().len();
        if let Some(limit) = self.passed_limit() {
            self.has_passed_a_limit = true;
            return self.error(name, format_args!("too many references at {reference}: past the limit of {limit}"));
        }
        self.check_in_frame(Frame { reference, source, variables }, pattern);
    }

    fn passed_limit(&self) -> Option<String> {
        if self.stack.len() >= MAX_REFERENCE_DEPTH {
            Some(format!("{MAX_REFERENCE_DEPTH} in a chain"))
        } else if self.expression_count > MAX_EXPRESSIONS {
            Some(format!("{MAX_EXPRESSIONS} expressions, counted at each use"))
        } else if self.source_bytes > MAX_SOURCE_MIB << 20 {
            Some(format!("{MAX_SOURCE_MIB} MiB, counted at each use"))
        } else {
            None
        }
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
        let is_variable = |word: &&str| Variable::from_name(word).is_some() || date_variables::NAMES.contains(word);
        let mut words = text.split('$').skip(1).filter_map(|rest| rest.split(|c| !is_name_character(c)).next());
        let variable = words.find(is_variable).map(|name| format!("${name}"));
        let conversion = ["%s", "%d"].into_iter().find(|conversion| text.contains(conversion));
        if let Some(form) = variable.as_deref().or(conversion) {
            self.warn(text, format_args!("{form} is shown as it stands; write a variable like {{ $branch }}"));
        }
    }

    fn check_expression(&mut self, expression: &'a Expression<&'a str>) {
        self.expression_count += 1;
        let (selector, variants) = match expression {
            Expression::Inline(inline) => return self.check_inline(inline),
            Expression::Select { selector, variants } => (selector, variants),
        };
        let variable = match selector {
            InlineExpression::VariableReference { id } => Variable::from_name(id.name),
            _ => None,
        };
        self.used_variables.extend(variable);
        // A term may select on a parameter that it was not given: it gets the default variant.
        let is_in_term = self.stack.iter().any(|frame| frame.reference.is_term());
        if !(is_in_term && matches!(selector, InlineExpression::VariableReference { .. })) {
            self.check_inline(selector);
        }
        let compared_so_far = self.variants_compared + variants.len();
        let mut most_compared = compared_so_far;
        for variant in variants {
            if let Some(variable) = variable {
                self.check_variant_key(variable, variant);
            }
            self.check_key_of_name_id(selector, variant);
            if let VariantKey::NumberLiteral { value } = variant.key
                && has_format_options(selector)
            {
                self.warn(value, format_args!("NUMBER with options is never [{value}]; choose by the plain variable"));
            }
            self.variants_compared = compared_so_far;
            self.check_pattern(&variant.value);
            most_compared = most_compared.max(self.variants_compared);
        }
        self.variants_compared = most_compared;
    }

    /// Warns of a variant that the variable can never choose.
    fn check_variant_key(&mut self, variable: Variable, variant: &'a Variant<&'a str>) {
        match (variable, &variant.key) {
            (Variable::Hh | Variable::Mm, VariantKey::NumberLiteral { value }) => {
                self.warn(value, format_args!("$hh and $mm are text, and never [{value}]; choose by $hour or $minute"));
            }
            (Variable::World, VariantKey::Identifier { name }) => _ = self.named_worlds.insert((*name).to_owned()),
            (_, VariantKey::Identifier { name }) if !variant.default => {
                if let Some(choices) = variable.choices().filter(|choices| !choices.contains(name)) {
                    let choices = choices.join(", ");
                    self.warn(name, format_args!("${} is never [{name}]; it is one of {choices}", variable.name()));
                }
            }
            _ => {}
        }
    }

    fn check_key_of_name_id(&mut self, selector: &InlineExpression<&'a str>, variant: &'a Variant<&'a str>) {
        let InlineExpression::VariableReference { id } = selector else { return };
        let VariantKey::Identifier { name } = variant.key else { return };
        if date_variables::is_name_id(id.name) && !variant.default && name.contains(char::is_uppercase) {
            self.warn(name, format_args!("${} is never [{name}]; it is in lower case", id.name));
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
                for ignored in arguments.iter().flat_map(|arguments| &arguments.positional) {
                    self.check_inline(ignored);
                }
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
        self.used_variables.extend(Variable::from_name(name));
        match self.variables() {
            known if known.contains(&name) => {}
            [] => {
                self.error(name, format_args!("unknown variable ${name}; only table-604 and clock-date get variables"))
            }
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
            [VariableReference { id }] if !is_text_variable(id.name) => self.check_variable(id.name),
            _ => self.error(name, "NUMBER wants one number, such as $hour, $minute or $day"),
        }
        for option in &arguments.named {
            self.check_inline(&option.value);
            self.check_number_option(option.name.name, &option.value);
        }
    }

    fn check_number_option(&mut self, name: &'a str, value: &InlineExpression<&'a str>) {
        use InlineExpression::{NumberLiteral, StringLiteral};
        // The others are known only when they are rendered.
        let (NumberLiteral { value } | StringLiteral { value }) = *value else { return };
        match name {
            "type" => {}
            INTEGER_DIGITS | FRACTION_DIGITS => match value.parse::<usize>() {
                Ok(..=MAX_DIGITS) => {}
                Ok(_) => self.error(name, format_args!("{name} is at most {MAX_DIGITS}")),
                Err(_) => self.warn(name, format_args!("{name} is ignored; want a whole number")),
            },
            NUMBERING_SYSTEM if number::digits_of(value).is_some() => {}
            NUMBERING_SYSTEM => {
                self.warn(name, format_args!("there are no digits {value:?}; want the likes of arab, deva or thai"));
            }
            _ => self.warn(name, format_args!("NUMBER ignores {name}; want the likes of {INTEGER_DIGITS}")),
        }
    }
}

fn variables_of(id: &str) -> Vec<&'static str> {
    if id == message_id(TEMPLATE_ID) {
        Variable::ALL.map(Variable::name).into()
    } else if id == DATE_ID {
        date_variables::NAMES.into()
    } else {
        Vec::new()
    }
}

fn is_text_variable(name: &str) -> bool {
    Variable::from_name(name).is_some_and(|variable| !variable.is_number()) || date_variables::is_text(name)
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Fluent compares a number's options too, when it looks for a variant with the same number.
fn has_format_options(selector: &InlineExpression<&str>) -> bool {
    let InlineExpression::FunctionReference { arguments, .. } = selector else { return false };
    arguments.named.iter().any(|option| [INTEGER_DIGITS, NUMBERING_SYSTEM].contains(&option.name.name))
}
