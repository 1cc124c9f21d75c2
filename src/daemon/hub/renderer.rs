//! Makes one feed's updates, and keeps the large parts that its plans name.

use super::event_update::EventUpdate;
use super::frame::{Frame, Payload, PlanParts, SharedPart, StreamKind, Update, Version};
use crate::clock::{Plan, UnixTime, stable_hash};
use crate::daemon::snapshot::SnapshotAt;
use crate::events::EventSnapshot;
use crate::locale::Strings;
use crate::proto::watch_plan_response::Part;
use crate::proto::{self, Clock};

pub struct Renderer {
    kind: StreamKind,
    world: String,
    strings: Strings,
    /// Those of the last plan.
    parts: PlanParts,
}

impl Renderer {
    pub fn new(kind: StreamKind, world: String, strings: Strings) -> Self {
        Self { kind, world, strings, parts: PlanParts::default() }
    }

    /// `None` if the world is gone.
    pub fn render(&mut self, moment: &SnapshotAt) -> Option<Update> {
        let plan = moment.plan_with_strings(&self.world, self.strings.clone()).ok()?;
        let now = moment.server_time();
        let state = &moment.snapshot.state;
        let mut version = Version { revision: plan.revision, sync_state: plan.sync_state, valid_until: None };
        let payload = match self.kind {
            StreamKind::Clocks => {
                let clock = Clock::at(&plan, now);
                version.valid_until = clock.next_change_time.map(UnixTime::from);
                Payload::Latest { frame: Frame::of_clock(clock), parts: PlanParts::default() }
            }
            StreamKind::Plans => {
                self.update_parts(&plan, plan.timeline.game_at(now).day());
                version.valid_until = state.world(&self.world).ok()?.next_renewal(now);
                let message = proto::Plan { slew_nanos: slew_nanos(moment), ..proto::Plan::write(&plan, now) };
                let frame = Frame::of_part(Part::Plan(message));
                Payload::Latest { frame, parts: self.parts.clone() }
            }
            StreamKind::Events => {
                let present = EventSnapshot::of(state, &self.world, now).ok()?;
                // A consumer may be waiting for news of a command that has changed no clock.
                version.revision =
                    stable_hash(&[plan.revision, present.version.serial, present.version.timebase_id].map(i128::from));
                version.valid_until = present.valid_until(now);
                Payload::Events(EventUpdate::new(present, plan).into())
            }
        };
        Some(Update { payload, version, rendered_at: moment.at, is_heartbeat: false })
    }

    fn update_parts(&mut self, plan: &Plan, today: i64) {
        let PlanParts { labels, almanac, date_texts } = &mut self.parts;
        keep_or_make(labels, Some(plan.labels.id), || Some(Part::Labels(proto::Labels::write(&plan.labels))));
        let Some(localized) = &plan.almanac else { return };
        keep_or_make(almanac, Some(localized.id), || {
            Some(Part::Almanac(proto::Almanac::write(localized, plan.daylight)))
        });
        keep_or_make(date_texts, localized.date_texts_id(today), || {
            Some(Part::DateTexts(localized.date_texts(today)?.into()))
        });
    }
}

/// Server time's lead over the host's monotonic clock, which only a slew or a step changes. It fits until the year 2262.
fn slew_nanos(moment: &SnapshotAt) -> i64 {
    (moment.server_time().0 - moment.at.0).try_into().unwrap_or(i64::MAX)
}

fn keep_or_make(kept: &mut Option<SharedPart>, id: Option<u64>, make: impl FnOnce() -> Option<Part>) {
    if kept.as_ref().map(|kept| kept.id) != id {
        *kept = id.zip(make()).map(|(id, part)| SharedPart { id, frame: Frame::of_part(part) });
    }
}
