//! References from one Fluent pattern to another.

use std::fmt;

use fluent_syntax::ast::{CallArguments, Expression, Identifier, InlineExpression, Pattern, PatternElement};

/// Names the value of a message or a term, or one of its attributes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    /// A term's starts with `-`.
    pub id: String,
    pub attribute: Option<String>,
}

impl Reference {
    pub fn message(name: &str, attribute: Option<&Identifier<&str>>) -> Self {
        Self { id: name.to_owned(), attribute: attribute.map(|attribute| attribute.name.to_owned()) }
    }

    pub fn term(name: &str, attribute: Option<&Identifier<&str>>) -> Self {
        Self::message(&format!("-{name}"), attribute)
    }

    pub fn is_term(&self) -> bool {
        self.id.starts_with('-')
    }

    pub fn all_in(pattern: &Pattern<&str>) -> Vec<Self> {
        let mut found = Vec::new();
        collect_in_pattern(pattern, &mut found);
        found
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.attribute {
            Some(attribute) => write!(f, "{}.{attribute}", self.id),
            None => f.write_str(&self.id),
        }
    }
}

fn collect_in_pattern(pattern: &Pattern<&str>, found: &mut Vec<Reference>) {
    for element in &pattern.elements {
        if let PatternElement::Placeable { expression } = element {
            collect_in_expression(expression, found);
        }
    }
}

fn collect_in_expression(expression: &Expression<&str>, found: &mut Vec<Reference>) {
    match expression {
        Expression::Inline(inline) => collect_in_inline(inline, found),
        Expression::Select { selector, variants } => {
            collect_in_inline(selector, found);
            for variant in variants {
                collect_in_pattern(&variant.value, found);
            }
        }
    }
}

fn collect_in_inline(inline: &InlineExpression<&str>, found: &mut Vec<Reference>) {
    match inline {
        InlineExpression::MessageReference { id, attribute } => {
            found.push(Reference::message(id.name, attribute.as_ref()));
        }
        InlineExpression::TermReference { id, attribute, arguments } => {
            found.push(Reference::term(id.name, attribute.as_ref()));
            if let Some(arguments) = arguments {
                collect_in_arguments(arguments, found);
            }
        }
        InlineExpression::FunctionReference { arguments, .. } => collect_in_arguments(arguments, found),
        InlineExpression::Placeable { expression } => collect_in_expression(expression, found),
        InlineExpression::StringLiteral { .. }
        | InlineExpression::NumberLiteral { .. }
        | InlineExpression::VariableReference { .. } => {}
    }
}

fn collect_in_arguments(arguments: &CallArguments<&str>, found: &mut Vec<Reference>) {
    let named = arguments.named.iter().map(|argument| &argument.value);
    for argument in arguments.positional.iter().chain(named) {
        collect_in_inline(argument, found);
    }
}
