//! One world in one subscriber's strings: the maker of `Clock` messages.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::refusal::Refusal;
use super::snapshot::Moment;
use crate::clock::{Daylight, Period, SyncState, Timeline, UnixTime, World};
use crate::locale::{Strings, Tag};
use crate::proto::{self, Clock};

pub struct ClockRenderer {
    name: String,
    world: World,
    timeline: Timeline,
    daylight: Daylight,
    strings: Strings,
    sync_state: SyncState,
    revision: u64,
}

impl ClockRenderer {
    pub fn new(moment: &Moment, world: &str, locales: &[Tag]) -> Result<Self, Refusal> {
        Self::with_strings(moment, world, moment.snapshot.setup.catalog.strings(locales))
    }

    pub(super) fn with_strings(moment: &Moment, name: &str, strings: Strings) -> Result<Self, Refusal> {
        let world = moment.snapshot.state.world(name)?;
        let timeline = world.timeline();
        // A hash of all that decides the coming clocks, so that restarts and replicas agree on it for free.
        let mut hasher = DefaultHasher::new();
        let step_id = moment.snapshot.state.timebase.step_id();
        (world.jump_id(), step_id, world.bias, world.settings, world.overridden(), strings.fingerprint())
            .hash(&mut hasher);
        let (daylight, sync_state) = (world.settings.daylight, moment.sync_state());
        Ok(Self { name: name.to_owned(), world, timeline, daylight, strings, sync_state, revision: hasher.finish() })
    }

    pub fn clock_at(&self, time: UnixTime) -> Clock {
        let game = self.timeline.game_at(time);
        let (time_of_day, daylight) = (game.time_of_day(), &self.daylight);
        let period = daylight.period(time_of_day);
        let text = self.strings.text(time_of_day, period);
        let next_change =
            self.timeline.next_stop(time, game.next(self.strings.next_change(time_of_day, &text, daylight)));
        Clock {
            world: self.name.clone(),
            locale: self.strings.locale(),
            text,
            branch_index: time_of_day.branch().into(),
            branch_name: self.strings.branch(time_of_day).to_owned(),
            hour: time_of_day.hour().into(),
            minute: time_of_day.minute().into(),
            day: game.day(),
            phase: game.phase(),
            dn_factor: daylight.dn_factor(game),
            dn_factor_dest: period.dn_factor_dest(),
            period: proto::Period::from(period).into(),
            icon_frame: period.icon_frame().into(),
            sun_pitch_degrees: daylight.sun_pitch_degrees(game),
            moon_pitch_degrees: daylight.moon_pitch_degrees(game),
            server_time: Some(time.into()),
            timezone_bias_minutes: self.world.bias.minutes(),
            time_scale: self.timeline.rate_at(time),
            sync_state: proto::SyncState::from(self.sync_state).into(),
            jump_id: self.world.jump_id(),
            revision: self.revision,
            next_change_time: next_change.filter(|&time| time < UnixTime::END).map(Into::into),
        }
    }

    /// The clock at each change after `time`, or at each beginning of `period`.
    pub fn changes_after(&self, time: UnixTime, period: Option<Period>) -> impl Iterator<Item = Clock> {
        let following = move |clock: &Clock| match period {
            None => clock.next_change_time.map(UnixTime::from),
            Some(period) => {
                let time = clock.server_time?.into();
                let beginning = self.timeline.game_at(time).next(self.daylight.start_of(period));
                self.timeline.reaches(time, beginning).filter(|&time| time < UnixTime::END)
            }
        };
        std::iter::successors(Some(self.clock_at(time)), move |clock| Some(self.clock_at(following(clock)?))).skip(1)
    }
}
