//! Makes one feed's updates, and keeps the large parts that its plans name.

use super::frame::{Frame, PlanParts, SharedPart, StreamKind, Update, Version};
use crate::clock::{Plan, UnixTime};
use crate::daemon::snapshot::Moment;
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
    pub fn render(&mut self, moment: &Moment) -> Option<Update> {
        let plan = moment.plan_with_strings(&self.world, self.strings.clone()).ok()?;
        let now = moment.server_time();
        let (frame, valid_until) = match self.kind {
            StreamKind::Clocks => {
                let clock = Clock::at(&plan, now);
                let next_change = clock.next_change_time.map(UnixTime::from);
                (Frame::of_clock(clock), next_change)
            }
            StreamKind::Plans => {
                let today = plan.timeline.game_at(now).day();
                self.update_parts(&plan, today);
                let renewal_time = moment.snapshot.state.world(&self.world).ok()?.next_renewal(now);
                (Frame::of_part(Part::Plan(proto::Plan::write(&plan, now))), renewal_time)
            }
        };
        let version = Version { revision: plan.revision, sync_state: plan.sync_state, valid_until };
        Some(Update { frame, parts: self.parts.clone(), version, rendered_at: moment.at, is_heartbeat: false })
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

fn keep_or_make(kept: &mut Option<SharedPart>, id: Option<u64>, make: impl FnOnce() -> Option<Part>) {
    if kept.as_ref().map(|kept| kept.id) != id {
        *kept = id.zip(make()).map(|(id, part)| SharedPart { id, frame: Frame::of_part(part) });
    }
}
