//! `locale import`, `preview` and `glyphs`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, bail};

use super::args::{Locale, LocaleArgs, Moment};
use super::glyphs;
use super::output::{self, print_line};
use super::preview::Preview;
use crate::clock::{DEFAULT_WORLD, WorldSettings};
use crate::config::Config;
use crate::diagnostics::Diagnostics;
use crate::locale::{Catalog, Strings, Tag, stf};

pub fn run(command: Locale) -> anyhow::Result<ExitCode> {
    let mut diagnostics = Diagnostics::default();
    let printed = match command {
        Locale::Import { file } => import(&file, &mut diagnostics),
        Locale::Preview { locale, at } => preview(locale, at, &mut diagnostics),
        Locale::Glyphs(locale) => glyphs(locale, &mut diagnostics),
    };
    output::print_diagnostics(&diagnostics);
    printed?;
    Ok(if diagnostics.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn import(file: &Path, diagnostics: &mut Diagnostics) -> anyhow::Result<()> {
    if let Some(messages) = stf::import(file, diagnostics) {
        io::stdout().write_all(messages.as_bytes())?;
    }
    Ok(())
}

fn preview(args: LocaleArgs, at: Option<Moment>, diagnostics: &mut Diagnostics) -> anyhow::Result<()> {
    let Some(loaded) = Loaded::read(&args, diagnostics)? else { return Ok(()) };
    let (world, strings) = loaded.world(args.world.as_deref().unwrap_or(DEFAULT_WORLD))?;
    let preview = Preview { world, strings, at };
    if args.options.json {
        preview.print_json()?;
    } else {
        preview.print()?;
    }
    Ok(())
}

fn glyphs(args: LocaleArgs, diagnostics: &mut Diagnostics) -> anyhow::Result<()> {
    let Some(loaded) = Loaded::read(&args, diagnostics)? else { return Ok(()) };
    let worlds: Vec<&String> = match &args.world {
        Some(world) => vec![world],
        None => loaded.config.worlds.keys().collect(),
    };
    let mut characters = BTreeSet::new();
    for world in worlds {
        let (_, strings) = loaded.world(world)?;
        glyphs::add(&strings, &mut characters);
    }
    let glyphs: String = characters.into_iter().filter(|c| !c.is_control()).collect();
    if args.options.json {
        output::print_json(serde_json::json!({ "glyphs": glyphs }))?;
    } else {
        print_line(glyphs)?;
    }
    Ok(())
}

/// The locale that was asked for, as the daemon would load it.
struct Loaded {
    config: Config,
    catalog: Catalog,
    tag: Tag,
}

impl Loaded {
    /// `None` if it has errors, since the daemon would not serve it.
    fn read(args: &LocaleArgs, diagnostics: &mut Diagnostics) -> anyhow::Result<Option<Self>> {
        let tag = Tag::parse(&args.tag)
            .with_context(|| format!("{:?} is no language tag; want the likes of pt-BR", args.tag))?;
        let sources = args.options.config.sources();
        let text = diagnostics.ok_or_record(sources.read_file()).unwrap_or_default();
        let mut config = Config::parse(&sources, &text, diagnostics);
        config.locales.dir = args.dir.clone().or(config.locales.dir);

        let catalog = Catalog::load(&config.locales);
        diagnostics.extend(&catalog.diagnostics);
        for (locale, locale_diagnostics) in catalog.locale_diagnostics() {
            if locale.distance_from(&tag).is_some() {
                diagnostics.extend(locale_diagnostics);
            }
        }
        if !diagnostics.errors.is_empty() {
            return Ok(None);
        }
        let Some((found, origin)) = catalog.best_match(&tag) else {
            bail!("no locale matches {tag}; want table-604 in {tag}/clock.ftl, inside --dir or locales.dir");
        };
        output::print_diagnostic("locale", format_args!("{found} from {origin}"));
        Ok(Some(Self { config, catalog, tag }))
    }

    fn world(&self, name: &str) -> anyhow::Result<(&WorldSettings, Strings)> {
        let settings = self.config.worlds.get(name).with_context(|| format!("the config has no world {name:?}"))?;
        Ok((settings, self.catalog.strings(std::slice::from_ref(&self.tag), name, settings)))
    }
}
