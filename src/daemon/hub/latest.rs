//! Streams of clocks and of plans, in which only the newest counts.

use std::sync::Arc;

use super::feed::{FeedReader, Feeds, Renderer, Rendering, Version};
use super::{Frame, Interest, StreamKind};
use crate::clock::{Monotonic, Plan, UnixTime};
use crate::daemon::refusal::Refusal;
use crate::daemon::snapshot::SnapshotAt;
use crate::proto::watch_plan_response::Part;
use crate::proto::{self, Clock};

/// A plan names its labels, its almanac and its date texts, which are sent in that order.
const PARTS: usize = 3;

/// A clock or a plan.
pub struct Latest {
    frame: Arc<Frame>,
    /// A stream must have been sent these before `frame`. A clock has none.
    parts: [Option<PartFrame>; PARTS],
}

#[derive(Clone)]
struct PartFrame {
    id: u64,
    frame: Arc<Frame>,
}

#[derive(Default)]
pub struct ClockRenderer;

impl Renderer for ClockRenderer {
    const KIND: StreamKind = StreamKind::Clocks;
    type Payload = Latest;

    fn render(&mut self, plan: Plan, now: &SnapshotAt) -> Option<(Latest, Version)> {
        let clock = Clock::at(&plan, now.server_time());
        let version = Version::of(&plan, clock.next_change_time.map(UnixTime::from));
        Some((Latest { frame: Frame::of_clock(clock), parts: Default::default() }, version))
    }
}

#[derive(Default)]
pub struct PlanRenderer {
    /// The last plan's parts. They are large, so each is kept until its id changes.
    parts: [Option<PartFrame>; PARTS],
}

impl Renderer for PlanRenderer {
    const KIND: StreamKind = StreamKind::Plans;
    type Payload = Latest;

    fn render(&mut self, plan: Plan, now: &SnapshotAt) -> Option<(Latest, Version)> {
        let time = now.server_time();
        let renewal = now.snapshot.state.world(&plan.world).ok()?.next_renewal(time);
        self.update_parts(&plan, plan.timeline.game_at(time).day());
        // Only a slew or a step changes server time's lead over the monotonic clock. It fits until the year 2262.
        let slew_nanos = (time.0 - now.at.0).try_into().unwrap_or(i64::MAX);
        let frame = Frame::of_part(Part::Plan(proto::Plan { slew_nanos, ..proto::Plan::write(&plan, time) }));
        Some((Latest { frame, parts: self.parts.clone() }, Version::of(&plan, renewal)))
    }
}

impl PlanRenderer {
    fn update_parts(&mut self, plan: &Plan, today: i64) {
        let [labels, almanac, date_texts] = &mut self.parts;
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

fn keep_or_make(kept: &mut Option<PartFrame>, id: Option<u64>, make: impl FnOnce() -> Option<Part>) {
    if kept.as_ref().map(|kept| kept.id) != id {
        *kept = id.zip(make()).map(|(id, part)| PartFrame { id, frame: Frame::of_part(part) });
    }
}

/// One subscriber's clocks or plans.
pub struct LatestStream<R: Renderer> {
    pub reader: FeedReader<R>,
    unsent: Option<Arc<Rendering<R>>>,
    last_sent: Version,
    last_sent_at: Monotonic,
    /// The id of each part as it was last sent, or 0.
    parts_sent: [u64; PARTS],
}

impl<R: Renderer<Payload = Latest>> LatestStream<R> {
    pub fn open(feeds: &Arc<Feeds<R>>, interest: Interest) -> Result<Self, Refusal> {
        let (reader, first) = FeedReader::open(feeds, interest)?;
        let (last_sent, last_sent_at) = (first.version, first.rendered_at);
        Ok(Self { reader, unsent: Some(first), last_sent, last_sent_at, parts_sent: [0; PARTS] })
    }

    pub async fn next(&mut self) -> Result<Arc<Frame>, Refusal> {
        loop {
            if let Some(rendering) = self.unsent.take() {
                return Ok(self.next_frame_of(rendering));
            }
            self.unsent = match self.reader.next().await {
                // The stream's own first rendering may have shown a change already.
                Some(next) => (next.is_heartbeat || next.version != self.last_sent).then_some(next),
                None => self.move_to_next_feed()?,
            };
        }
    }

    /// A plan stays unsent if one of its parts must go first.
    fn next_frame_of(&mut self, rendering: Arc<Rendering<R>>) -> Arc<Frame> {
        for (part, sent) in rendering.payload.parts.iter().zip(&mut self.parts_sent) {
            if let Some(part) = part.as_ref().filter(|part| part.id != *sent) {
                *sent = part.id;
                self.unsent = Some(rendering.clone());
                return part.frame.clone();
            }
        }
        self.last_sent = rendering.version;
        self.last_sent_at = rendering.rendered_at;
        rendering.payload.frame.clone()
    }

    /// Returns what to send. A stream of clocks is told of every reload, and one of plans only if its plan is altered.
    fn move_to_next_feed(&mut self) -> Result<Option<Arc<Rendering<R>>>, Refusal> {
        let first = self.reader.move_to_next_feed()?;
        let has_nothing_new = R::KIND == StreamKind::Plans && first.version == self.last_sent;
        let can_wait = has_nothing_new && self.reader.schedule_heartbeat(self.last_sent_at);
        Ok((!can_wait).then_some(first))
    }
}
