//! `locale import`, `preview` and `glyphs`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::args::{Locale, Offline};
use super::output::{self, say};
use crate::clock::{DEFAULT_WORLD, Daylight, GameTime, Labels, next_display_change};
use crate::config::Config;
use crate::findings::Findings;
use crate::locale::{Catalog, Tag, stf};

pub fn run(command: Locale) -> anyhow::Result<ExitCode> {
    let mut findings = Findings::default();
    let printed = match command {
        Locale::Import { file } => import(&file, &mut findings),
        Locale::Preview(args) => with_strings(args, &mut findings, preview),
        Locale::Glyphs(args) => with_strings(args, &mut findings, glyphs),
    };
    output::complain_of(&findings);
    printed.map(|()| if findings.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn import(file: &Path, findings: &mut Findings) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(stf::import(file, findings).unwrap_or_default().as_bytes())?)
}

/// Prints nothing if the locale is at fault, since the daemon would not show it either.
fn with_strings(
    args: Offline,
    findings: &mut Findings,
    print: fn(&Labels, &Daylight, bool) -> io::Result<()>,
) -> anyhow::Result<()> {
    let tag =
        Tag::parse(&args.tag).with_context(|| format!("{:?} is no language tag; want the likes of pt-BR", args.tag))?;
    let sources = args.options.config.sources();
    let text = findings.ok_or_record(sources.read_file()).unwrap_or_default();
    let mut config = Config::parse(&sources, &text, findings);
    config.locales.dir = args.dir.or(config.locales.dir);

    let catalog = Catalog::load(&config.locales, &Catalog::default());
    findings.extend(&catalog.findings);
    let related = catalog.locale_findings.iter().filter(|(known, _)| known.distance_from(&tag).is_some());
    related.for_each(|(_, about_it)| findings.extend(about_it));
    if !findings.errors.is_empty() {
        return Ok(());
    }
    ensure!(catalog.has_match_for(&tag), "no locale matches {tag}; want a folder {tag} inside --dir or locales.dir");
    let strings = catalog.strings(&[tag]);
    if let Some((tag, origin)) = catalog.origins().into_iter().find(|(tag, _)| tag.to_string() == strings.locale) {
        output::complain("locale", format_args!("{tag} from {origin}"));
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
        return output::say_json(serde_json::Value::from_iter(rows));
    }
    day.into_iter().try_for_each(|(time, period, text)| say(format_args!("{time}  {period:<7}  {text}")))
}

/// For every period at every minute, so that the atlas holds whatever a world's dawn and dusk are.
fn glyphs(labels: &Labels, _: &Daylight, json: bool) -> io::Result<()> {
    let texts = labels.all().iter().flat_map(|label| label.texts.as_slice());
    let characters: BTreeSet<char> = texts.chain(&labels.branch_names).flat_map(|text| text.chars()).collect();
    let glyphs: String = characters.into_iter().filter(|c| !c.is_control()).collect();
    if json { output::say_json(serde_json::json!({ "glyphs": glyphs })) } else { say(glyphs) }
}
