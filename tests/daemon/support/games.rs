//! The right answers in `tests/vectors/games.tsv`.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub struct GameVector {
    pub time: SystemTime,
    line: &'static str,
}

/// What a clock shows, in the terms of that file.
pub struct Shown {
    pub day: i64,
    pub phase: f64,
    /// Year, month, day, weekday and season.
    pub date: Option<[i64; 5]>,
    pub phases: Vec<i64>,
    pub dn_factor: f64,
}

impl GameVector {
    #[track_caller]
    pub fn assert_is(&self, shown: Shown) {
        let second = (shown.phase * 86_400e9).round() as i64 / 1_000_000_000;
        let [year, month, day, weekday, season] = shown.date.unwrap_or_default();
        let cells = [
            shown.day.to_string(),
            format!("{:02}:{:02}:{:02}", second / 3_600, second / 60 % 60, second % 60),
            format!("{year}/{month}/{day}"),
            weekday.to_string(),
            season.to_string(),
            Vec::from_iter(shown.phases.iter().map(i64::to_string)).join(","),
        ];
        let [_, _, _, ref wanted @ .., dn_factor] = Vec::from_iter(self.line.split('\t'))[..] else {
            panic!("a short row")
        };
        let cells_agree = wanted.iter().zip(&cells).all(|(&wanted, got)| wanted == "-" || wanted == got);
        let light_agrees = dn_factor == "-" || (dn_factor.parse::<f64>().unwrap() - shown.dn_factor).abs() < 1e-6;
        assert!(cells_agree && light_agrees, "want {}, got {cells:?} {}", self.line, shown.dn_factor);
    }
}

/// A file of the repository.
pub fn project_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// By config file, and then by world.
pub fn game_vectors() -> BTreeMap<&'static str, BTreeMap<&'static str, Vec<GameVector>>> {
    let mut configs = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
    for line in include_str!("../../vectors/games.tsv").lines().skip(1) {
        let [config, world, millis, ..] = Vec::from_iter(line.split('\t'))[..] else { panic!("a short row: {line}") };
        let time = UNIX_EPOCH + Duration::from_millis(millis.parse().unwrap());
        configs.entry(config).or_default().entry(world).or_default().push(GameVector { time, line });
    }
    assert_eq!(configs.len(), 4);
    configs
}
