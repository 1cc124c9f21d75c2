//! Which changes a `ListChanges` request asks for.

use tonic::Status;

use super::requests;
use crate::clock::{Beginning, Period, Plan, UnixTime};
use crate::proto::ListChangesRequest;

pub enum WantedChanges<'a> {
    All,
    StartsOf(Period),
    Beginnings(Beginning<'a>),
}

impl<'a> WantedChanges<'a> {
    pub fn read(request: &ListChangesRequest, plan: &'a Plan) -> Result<Self, Status> {
        let almanac = plan.almanac.as_ref().map(|almanac| &*almanac.rules);
        let cycle = given(&request.cycle);
        let phase = given(&request.phase);
        let beginnings = [
            given(&request.season).map(|name| Beginning::of_season(almanac, name)),
            given(&request.month).map(|name| Beginning::of_month(almanac, name)),
            given(&request.weekday).map(|name| Beginning::of_weekday(almanac, name)),
            cycle.or(phase).map(|_| Beginning::of_phase(almanac, cycle, phase)),
        ];
        let mut wanted = Vec::from_iter(requests::period(request.period)?.map(Self::StartsOf));
        for beginning in beginnings.into_iter().flatten() {
            wanted.push(Self::Beginnings(beginning.map_err(|why| Status::invalid_argument(why.to_string()))?));
        }
        if wanted.len() > 1 {
            return Err(Status::invalid_argument("want at most one of period, season, month, weekday and phase"));
        }
        Ok(wanted.pop().unwrap_or(Self::All))
    }

    pub fn next_after(&self, time: UnixTime, plan: &Plan) -> Option<UnixTime> {
        let game = plan.timeline.game_at(time);
        match self {
            Self::All => plan.next_change(time),
            Self::StartsOf(period) => plan.timeline.reaches(time, plan.next_start_of(*period, game)),
            Self::Beginnings(beginning) => plan.timeline.reaches(time, beginning.next_after(game)?),
        }
    }
}

fn given(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty())
}
