//! From today's types to format 1.

use super::schema;
use crate::clock::{Bias, Checkpoint, Formula, Override, Reported, Transition, WorldState};
use crate::state::migration::AllWorlds;
use crate::state::records::SyncRecord;

impl From<&SyncRecord> for schema::Sync {
    fn from(record: &SyncRecord) -> Self {
        Self {
            change_id: record.change_id,
            serial: record.serial,
            change_time: record.change_time.0,
            checkpoint: checkpoint(record.checkpoint),
        }
    }
}

impl From<&AllWorlds> for schema::Worlds {
    fn from(worlds: &AllWorlds) -> Self {
        let states = worlds.states.iter().map(|(name, state)| (name.clone(), state.into()));
        Self { serial: worlds.serial, states: states.collect() }
    }
}

impl From<&WorldState> for schema::WorldState {
    fn from(state: &WorldState) -> Self {
        Self {
            formula: formula(&state.formula),
            jump_salt: state.jump_salt,
            r#override: state.overridden.map(overridden),
        }
    }
}

fn checkpoint(checkpoint: Checkpoint) -> schema::Checkpoint {
    schema::Checkpoint {
        step_id: checkpoint.step_id,
        bias_minutes: checkpoint.bias.minutes(),
        reported: checkpoint.reported.map(reported),
    }
}

fn reported(reported: Reported) -> schema::Reported {
    let least_shortfall = reported.uncertainty.least_shortfall.map(|span| span.0);
    schema::Reported {
        reference_time: reported.reference_time.0,
        server_time: reported.server_time.0,
        correction: reported.correction.0,
        doubt: schema::Doubt { weight: reported.uncertainty.weight, least_shortfall },
        last_report_time: reported.last_report_time.map(|time| time.0),
    }
}

fn overridden(overridden: Override) -> schema::Override {
    schema::Override {
        local_time: overridden.local_time.0,
        game_time: overridden.game_time.0,
        time_scale: overridden.time_scale.terms(),
        paused: overridden.paused,
        transition: overridden.transition.map(transition),
    }
}

fn transition(transition: Transition) -> schema::Transition {
    schema::Transition {
        duration: transition.duration.0,
        time_scale: transition.time_scale.terms(),
        epoch: transition.step_generation,
    }
}

fn formula(formula: &Formula) -> schema::Formula {
    schema::Formula {
        time_scale: formula.rate.mean().terms(),
        timezone_bias: formula.origin.bias().map(Bias::minutes),
        game_offset: formula.game_offset.0,
        frozen_at: formula.frozen_at.map(|time| time.to_string()),
    }
}
