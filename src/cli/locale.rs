//! `locale import`, `preview` and `glyphs`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::args::{Locale, LocaleArgs};
use super::output::{self, print_line};
use crate::clock::{DEFAULT_WORLD, Daylight, GameTime, Labels, next_display_change};
use crate::config::Config;
use crate::findings::Findings;
use crate::locale::{Catalog, Tag, stf};

pub fn run(command: Locale) -> anyhow::Result<ExitCode> {
    let mut findings = Findings::default();
    let printed = match command {
        Locale::Import { file } => import(&file, &mut findings),
        Locale::Preview(args) => print_locale(args, &mut findings, preview),
        Locale::Glyphs(args) => print_locale(args, &mut findings, glyphs),
    };
    output::print_findings(&findings);
    printed?;
    Ok(if findings.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn import(file: &Path, findings: &mut Findings) -> anyhow::Result<()> {
    if let Some(messages) = stf::import(file, findings) {
        io::stdout().write_all(messages.as_bytes())?;
    }
    Ok(())
}

/// Loads the locale and passes it to `print`. Prints nothing if it has errors, since the daemon would not serve it.
fn print_locale(
    args: LocaleArgs,
    findings: &mut Findings,
    print: fn(&Labels, &Daylight, bool) -> io::Result<()>,
) -> anyhow::Result<()> {
    let tag =
        Tag::parse(&args.tag).with_context(|| format!("{:?} is no language tag; want the likes of pt-BR", args.tag))?;
    let sources = args.options.config.sources();
    let text = findings.ok_or_record(sources.read_file()).unwrap_or_default();
    let mut config = Config::parse(&sources, &text, findings);
    config.locales.dir = args.dir.or(config.locales.dir);

    let catalog = Catalog::load(&config.locales);
    findings.extend(&catalog.findings);
    for (locale, locale_findings) in catalog.locale_findings() {
        if locale.distance_from(&tag).is_some() {
            findings.extend(locale_findings);
        }
    }
    if !findings.errors.is_empty() {
        return Ok(());
    }
    ensure!(
        catalog.has_match_for(&tag),
        "no locale matches {tag}; want table-604 in {tag}/clock.ftl, inside --dir or locales.dir"
    );
    let strings = catalog.strings(&[tag], DEFAULT_WORLD);
    if let Some((tag, origin)) = catalog.origins().into_iter().find(|(tag, _)| tag.to_string() == strings.locale) {
        output::print_diagnostic("locale", format_args!("{tag} from {origin}"));
    }
    let daylight = config.worlds.get(DEFAULT_WORLD).map(|world| world.daylight).unwrap_or_default();
    Ok(print(&strings.labels, &daylight, args.options.json)?)
}

fn preview(labels: &Labels, daylight: &Daylight, json: bool) -> io::Result<()> {
    let changes = std::iter::successors(Some(GameTime(0)), |&game| Some(next_display_change(game, labels, daylight)));
    let day = changes.take_while(|game| game.day() == 0).map(|game| {
        let time = game.time_of_day();
        let period = daylight.period(time);
        (time, period.name(), labels.text(time, period))
    });
    if json {
        let rows = day.map(
            |(time, period, text)| serde_json::json!({ "time": time.to_string(), "period": period, "text": text }),
        );
        return output::print_json(serde_json::Value::from_iter(rows));
    }
    for (time, period, text) in day {
        print_line(format_args!("{time}  {period:<7}  {text}"))?;
    }
    Ok(())
}

/// Covers every period at every minute, so that the font atlas suits any world's dawn and dusk.
fn glyphs(labels: &Labels, _: &Daylight, json: bool) -> io::Result<()> {
    let texts = labels.all().iter().flat_map(|label| label.texts.as_slice());
    let characters: BTreeSet<char> = texts.chain(&labels.branch_names).flat_map(|text| text.chars()).collect();
    let glyphs: String = characters.into_iter().filter(|c| !c.is_control()).collect();
    if json { output::print_json(serde_json::json!({ "glyphs": glyphs })) } else { print_line(glyphs) }
}
