//! Reads the tree of settings into serde structs, and records every mistake with its key.
//!
//! This is our own [`Deserializer`], because the `config` crate's takes `true` for a number, rounds 1.6, and stops at
//! the first mistake. Ours gives every value as text, so quotes make no difference: templating tools add them, and the
//! environment has only text. When a value is refused, [`Node::read`] sets it aside and reads the table again.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use ::config::{Value, ValueKind};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error, Expected, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::hints;
use super::sources::{Layer, Sources, parse_toml};
use super::spelling::{check_path, parse_flag};
use crate::diagnostics::Diagnostics;

/// A longer value or name would push the cause out of its message.
const MAX_CHARS_SHOWN: usize = 100;

/// All settings as they were given, and what is wrong with them so far.
pub struct ConfigTree<'a> {
    sources: &'a Sources,
    root: Value,
    known_keys: Vec<String>,
    diagnostics: RefCell<Diagnostics>,
    /// The keys that have an error. Reading skips them.
    set_aside: RefCell<BTreeSet<String>>,
    /// The keys that a struct requires and that are not given. Reading gives each an empty value, so that its own
    /// reader says what it wants.
    missing: RefCell<BTreeSet<String>>,
}

impl<'a> ConfigTree<'a> {
    pub fn new(sources: &'a Sources, file_text: &str, known_keys: Vec<String>, mut diagnostics: Diagnostics) -> Self {
        let root = sources.merge(file_text, &mut diagnostics);
        Self::of(sources, root, known_keys, diagnostics)
    }

    pub fn of(sources: &'a Sources, root: Value, known_keys: Vec<String>, diagnostics: Diagnostics) -> Self {
        let (set_aside, missing) = Default::default();
        Self { sources, root, known_keys, diagnostics: diagnostics.into(), set_aside, missing }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, key: String::new(), value: Cow::Borrowed(&self.root), variable: None }
    }

    pub fn into_diagnostics(self) -> Diagnostics {
        self.diagnostics.into_inner()
    }
}

/// One place in the tree, whether or not it has a value.
#[derive(Clone)]
pub struct Node<'a> {
    tree: &'a ConfigTree<'a>,
    /// As messages show it: `clock.calendar.months[2].days`. Items count from 1.
    pub key: String,
    value: Cow<'a, Value>,
    /// The environment variable that gave the value, or the table or list around it.
    variable: Option<&'a str>,
}

impl Node<'_> {
    /// Reads the value, and records all that is wrong in it. An invalid key counts as not given.
    ///
    /// Returns `None` if that leaves no `T`, as when the key was a required one.
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        while !self.is_set_aside() && !self.tree.diagnostics.borrow().has_too_many_errors() {
            match T::deserialize(self) {
                Ok(value) => return Some(value),
                Err(fault) => _ = self.record(fault),
            }
        }
        None
    }

    pub fn get(&self, name: &str) -> Node<'_> {
        let shown = String::from_iter(name.chars().take(MAX_CHARS_SHOWN));
        let is_bare = !name.is_empty() && shown.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let shown = if is_bare { shown } else { format!("{shown:?}") };
        let key = if self.key.is_empty() { shown } else { format!("{}.{shown}", self.key) };
        let value = match &self.value.kind {
            ValueKind::Table(table) => table.get(name),
            _ => None,
        };
        self.child(key, value.map_or_else(Cow::default, Cow::Borrowed))
    }

    /// The item of a list at `index`, from 0.
    pub fn item(&self, index: usize) -> Node<'_> {
        let item = self.items().ok().and_then(|items| items.into_iter().nth(index));
        item.unwrap_or_else(|| self.child(format!("{}[{}]", self.key, index + 1), Cow::default()))
    }

    /// `None` if it is no table.
    pub fn to_json(&self) -> Option<serde_json::Map<String, serde_json::Value>> {
        self.value.clone().into_owned().try_deserialize().ok()
    }

    pub fn is_given(&self) -> bool {
        self.value.kind != ValueKind::Nil
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value.kind, ValueKind::Table(_))
    }

    pub fn is_empty_table(&self) -> bool {
        matches!(&self.value.kind, ValueKind::Table(table) if table.is_empty())
    }

    /// Chooses among keys of this table that give one setting, each with the value that was read for it.
    ///
    /// A later layer's key replaces an earlier one's, and two in one layer are an error.
    pub fn one_of<T, const N: usize>(&self, forms: [(&str, Option<T>); N]) -> Option<T> {
        let forms = forms.map(|(name, value)| (self.get(name), value));
        let layer = |node: &Node| node.is_given().then(|| Layer::of(node.variable));
        let last_layer = forms.iter().filter_map(|(node, _)| layer(node)).max()?;
        let mut in_last_layer = forms.into_iter().filter(|(node, _)| layer(node) == Some(last_layer));
        let (chosen, value) = in_last_layer.next()?;
        for (other, _) in in_last_layer {
            other.reject(format_args!("{} is the same setting; want one of the two", chosen.key));
        }
        value
    }

    /// Records an error, with the key, where it came from and what was given.
    pub fn reject(&self, why: impl Display) {
        let shown = show(&self.value).filter(|shown| shown.chars().count() <= MAX_CHARS_SHOWN && !self.may_be_secret());
        self.reject_with(shown, why);
    }

    /// Like `reject`, for a cause that names the part of the value that is wrong.
    pub fn reject_without_value(&self, why: impl Display) {
        self.reject_with(None, why);
    }

    /// Rejects this key, or else the world's table `heir`, which only inherits it as a part of `setting`.
    pub fn reject_or_blame(&self, heir: Option<&Node>, setting: &str, why: impl Display) {
        let Some(heir) = heir else { return self.reject_without_value(why) };
        let remedy = format!("give it {setting} of its own, or `{setting} = {{}}` for none");
        heir.reject(format_args!("it inherits {}, but {why}; {remedy}", self.key));
    }

    pub fn warn(&self, what: impl Display) {
        self.tree.diagnostics.borrow_mut().warn(format_args!("{}: {what}", self.location()));
    }

    /// Whether this key, or one within it, has been rejected.
    pub fn has_errors(&self) -> bool {
        let is_within = |rest: &str| rest.is_empty() || rest.starts_with(['.', '[']);
        self.tree.set_aside.borrow().iter().any(|key| key.strip_prefix(&self.key).is_some_and(is_within))
    }

    fn reject_with(&self, shown_value: Option<String>, why: impl Display) {
        let value = shown_value.map(|shown| format!(" = {shown}")).unwrap_or_default();
        self.tree.diagnostics.borrow_mut().error(format_args!("{}{value}: {why}", self.location()));
        self.tree.set_aside.borrow_mut().insert(self.key.clone());
    }

    /// A URL may hold a password, and people put a token itself where its table or its file belongs.
    fn may_be_secret(&self) -> bool {
        self.key.starts_with("cluster.nats_urls")
            || self.key.starts_with("admin.tokens") && !self.key.ends_with(".role")
    }

    fn location(&self) -> String {
        format!("{}: {}", self.variable.map_or_else(|| self.tree.sources.file_name(), str::to_owned), self.key)
    }

    fn is_set_aside(&self) -> bool {
        self.tree.set_aside.borrow().contains(&self.key)
    }

    fn child<'a>(&'a self, key: String, value: Cow<'a, Value>) -> Node<'a> {
        let own_variable = if let Cow::Borrowed(value) = value { value.origin() } else { None };
        Node { tree: self.tree, key, value, variable: own_variable.or(self.variable) }
    }

    /// The names in a table, in order.
    fn names(&self) -> Option<BTreeSet<&str>> {
        let ValueKind::Table(table) = &self.value.kind else { return None };
        Some(table.keys().map(String::as_str).collect())
    }

    fn items(&self) -> Result<Vec<Node<'_>>, Fault> {
        let values: Vec<Cow<Value>> = match &self.value.kind {
            ValueKind::Nil => Vec::new(),
            ValueKind::Array(items) => items.iter().map(Cow::Borrowed).collect(),
            ValueKind::String(text) => split_list(text).map_err(Fault::Invalid)?.into_iter().map(Cow::Owned).collect(),
            // A list of one needs no brackets.
            _ => vec![Cow::Borrowed(&*self.value)],
        };
        Ok((1..).zip(values).map(|(number, value)| self.child(format!("{}[{number}]", self.key), value)).collect())
    }

    fn text(&self) -> Result<String, Fault> {
        match &self.value.kind {
            ValueKind::Nil => Ok(String::new()),
            ValueKind::String(text) => Ok(text.clone()),
            ValueKind::Array(_) | ValueKind::Table(_) => Err(Fault::custom("want one value, not a list or a table")),
            _ => Ok(show(&self.value).unwrap_or_default()),
        }
    }

    /// Reports a fault that is this node's, and sets the node aside.
    fn record(&self, fault: Fault) -> Fault {
        match fault {
            Fault::ReadAgain => {}
            Fault::Incomplete | Fault::Missing(_) => _ = self.tree.set_aside.borrow_mut().insert(self.key.clone()),
            Fault::Invalid(why) if self.is_given() => self.reject(why),
            Fault::Invalid(why) => self.reject(format_args!("missing; {why}")),
            Fault::Count { given, wanted } => {
                let noun = self.key.rsplit('.').next().filter(|name| name.ends_with('s')).unwrap_or("items");
                if self.is_given() {
                    self.reject_without_value(format_args!("it has {given} {noun}; want {wanted}"));
                } else {
                    self.reject_without_value(format_args!("missing; want {wanted} {noun}"));
                }
            }
        }
        Fault::ReadAgain
    }

    fn reject_unknown_keys(&self, names: &BTreeSet<&str>, declared: &[&str]) {
        let unused = Vec::from_iter(declared.iter().copied().filter(|key| !names.contains(key)));
        let mut diagnostics = self.tree.diagnostics.borrow_mut();
        for name in names.iter().filter(|name| !declared.contains(name)) {
            if diagnostics.has_too_many_errors() {
                return;
            }
            let unknown = self.get(name);
            let hint = hints::for_unknown_key(&self.key, name, &unused, &self.tree.known_keys)
                .or_else(|| unknown.names().and_then(|_| hints::for_unknown_table(&self.key)));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            diagnostics.error(format_args!("{}: unknown key{hint}", unknown.location()));
        }
    }
}

/// Gives `visitor` the entries that are not set aside. A fault is recorded for the entry that was being read.
fn visit_entries<'de, V: Visitor<'de>>(entries: &[(&str, Node)], visitor: V) -> Result<V::Value, Fault> {
    let current = Cell::new(None);
    let entries = entries.iter().filter(|(_, node)| !node.is_set_aside()).map(|(name, node)| (*name, node));
    let entries = MapDeserializer::new(entries.inspect(|(_, node)| current.set(Some(*node))));
    visitor.visit_map(entries).map_err(|fault| match (fault, current.get()) {
        (fault @ Fault::Missing(_), _) | (fault, None) => fault,
        (fault, Some(node)) => node.record(fault),
    })
}

impl<'de> Deserializer<'de> for &Node<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_string(self.text()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_bool(parse_flag(&self.text()?).ok_or_else(|| Fault::custom("want true or false"))?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    /// Only a node knows whether its value is in the file, so it is here that a `FilePath` becomes relative to that.
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Fault> {
        if name != "FilePath" {
            return visitor.visit_newtype_struct(self);
        }
        let text = if let ValueKind::String(text) = &self.value.kind { text.as_str() } else { "" };
        check_path(text).map_err(Fault::Invalid)?;
        let file = self.tree.sources.file.as_deref().filter(|_| self.variable.is_none());
        let path = file.and_then(Path::parent).unwrap_or(Path::new("")).join(text);
        // The folder's name may not be Unicode, so the path goes through serde as an `OsString`.
        serde_json::to_value(path.as_os_str())
            .and_then(|path| visitor.visit_newtype_struct(path))
            .map_err(Fault::custom)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let items = self.items()?;
        let current = Cell::new(self);
        let valid = items.iter().filter(|item| !item.is_set_aside()).inspect(|item| current.set(item));
        let list = visitor.visit_seq(SeqDeserializer::new(valid)).map_err(|fault| current.get().record(fault))?;
        if items.iter().any(Node::is_set_aside) { Err(Fault::Incomplete) } else { Ok(list) }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let names = self.names().ok_or_else(|| Fault::custom("want a table"))?;
        visit_entries(&Vec::from_iter(names.into_iter().map(|name| (name, self.get(name)))), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let mut entries = Vec::new();
        let names = self.names();
        match &names {
            Some(names) => self.reject_unknown_keys(names, keys),
            // `"full moon"` is short for `{ name = "full moon" }`.
            None if keys.first() == Some(&"name") => entries.push(("name", self.clone())),
            None if name == "LeapRuleTable" => entries.push(("every", self.clone())),
            None => {
                // Serde names the Rust type, unless the struct says what it is `expecting`.
                let wanted = (&visitor as &dyn Expected).to_string();
                let wanted = if wanted.starts_with("struct ") { "a table" } else { &wanted };
                return Err(Fault::Invalid(format!("want {wanted}")));
            }
        }
        let nodes = keys.iter().map(|&key| (key, self.get(key)));
        entries.extend(nodes.filter(|(_, node)| node.is_given() || self.tree.missing.borrow().contains(&node.key)));

        visit_entries(&entries, visitor).map_err(|fault| match fault {
            Fault::Missing(key) if self.tree.missing.borrow_mut().insert(self.get(key).key) => Fault::ReadAgain,
            Fault::Missing(_) => Fault::Incomplete,
            fault => fault,
        })
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier
    }
}

impl<'de> IntoDeserializer<'de, Fault> for &Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Why one attempt at reading stopped.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Invalid(String),
    #[error("it has {given}; want {wanted}")]
    Count { given: usize, wanted: String },
    #[error("{0} is missing")]
    Missing(&'static str),
    #[error("a part that it needs has an error, which is recorded")]
    Incomplete,
    #[error("the fault is noted, so another attempt gets further")]
    ReadAgain,
}

impl Error for Fault {
    fn custom<T: Display>(why: T) -> Self {
        Self::Invalid(why.to_string())
    }

    fn invalid_length(given: usize, wanted: &dyn Expected) -> Self {
        Self::Count { given, wanted: wanted.to_string() }
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Missing(key)
    }
}

/// Reads a list that is given as text, as all are in the environment: `vi, en`, or tables as the file has them.
fn split_list(text: &str) -> Result<Vec<Value>, String> {
    if !text.contains('{') {
        let items = text.split(',').map(|item| item.trim_matches([' ', '"', '\'', '[', ']']));
        return Ok(items.filter(|item| !item.is_empty()).map(Value::from).collect());
    }
    // The rest of the parser's message repeats the text, which may be a secret.
    let only_cause = |why: String| format!("want a list: {}", why.rsplit(": ").next().unwrap_or_default());
    let value = parse_toml(&format!("list = {text}")).map_err(only_cause)?.remove("list").unwrap_or_default();
    Ok(if let ValueKind::Array(items) = value.kind { items } else { vec![value] })
}

/// The value as TOML. `None` if it is absent or has a table in it, since then the key says enough.
fn show(value: &Value) -> Option<String> {
    match &value.kind {
        ValueKind::Nil | ValueKind::Table(_) => None,
        ValueKind::String(text) => Some(format!("{text:?}")),
        ValueKind::Float(number) => Some(format!("{number:?}").to_lowercase()),
        ValueKind::Array(items) => {
            Some(format!("[{}]", items.iter().map(show).collect::<Option<Vec<_>>>()?.join(", ")))
        }
        other => Some(other.to_string()),
    }
}

/// What a table that is not given reads as.
#[expect(clippy::expect_used, reason = "it depends on no input, and an empty config runs it for each table")]
pub fn defaults<T: DeserializeOwned>() -> T {
    let no_entries = MapDeserializer::<_, Fault>::new(std::iter::empty::<(&str, &str)>());
    T::deserialize(no_entries).expect("each key of the table has a default")
}
