//! The commands to a world.

use std::process::ExitCode;

use anyhow::bail;

use super::args::{AdvanceArgs, Goal, HoldArgs, ResetArgs, SetArgs, SpeedArgs, Target, WorldCommand};
use super::control;
use super::delivery::Delivery;
use super::output::{self, print_clock, print_line};
use super::remote::AdminClient;
use crate::clock::Span;
use crate::proto::*;

pub async fn run(command: WorldCommand) -> anyhow::Result<ExitCode> {
    match command {
        WorldCommand::Set(args) => set(args).await?,
        WorldCommand::Advance(args) => advance(args).await?,
        WorldCommand::Pause(target) => pause(target).await?,
        WorldCommand::Resume(target) => resume(target).await?,
        WorldCommand::Speed(args) => speed(args).await?,
        WorldCommand::Reset(ResetArgs { sync: true, target, .. }) => control::reset_sync(&target.admin).await?,
        WorldCommand::Reset(args) => reset(args).await?,
        WorldCommand::Hold(HoldArgs { cancel: Some(hold_id), target, .. }) => cancel_hold(hold_id, target).await?,
        WorldCommand::Hold(args) => hold(args).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn set(SetArgs { goal, over, target }: SetArgs) -> anyhow::Result<()> {
    let (hour, minute, period) = match goal {
        Goal::Time(time) => (time.hour().into(), time.minute().into(), Period::Unspecified),
        Goal::Period(period) => (0, 0, period.into()),
    };
    let delivery = Delivery::to(&target);
    let request = SetTimeOfDayRequest {
        world: target.world.clone(),
        hour,
        minute,
        period: period.into(),
        transition: over.map(Into::into),
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    print_result(delivery.send(AdminClient::set_time_of_day, request).await?.clock, &target)
}

async fn advance(AdvanceArgs { by, over, target }: AdvanceArgs) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request = AdvanceRequest {
        world: target.world.clone(),
        by: Some(by.into()),
        transition: over.map(Into::into),
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    let response = delivery.send(AdminClient::advance, request).await?;
    if by < Span::ZERO && over.is_some_and(|over| over > Span::ZERO) {
        output::print_diagnostic("note", "time cannot run backwards, so this was a jump in spite of --over");
    }
    print_result(response.clock, &target)
}

async fn pause(target: Target) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request =
        PauseRequest { world: target.world.clone(), request_id: delivery.request_id(), reason: target.reason() };
    print_result(delivery.send(AdminClient::pause, request).await?.clock, &target)
}

async fn resume(target: Target) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request =
        ResumeRequest { world: target.world.clone(), request_id: delivery.request_id(), reason: target.reason() };
    print_result(delivery.send(AdminClient::resume, request).await?.clock, &target)
}

async fn speed(SpeedArgs { time_scale, target }: SpeedArgs) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request = SetTimeScaleRequest {
        world: target.world.clone(),
        time_scale,
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    print_result(delivery.send(AdminClient::set_time_scale, request).await?.clock, &target)
}

async fn reset(ResetArgs { over, target, .. }: ResetArgs) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request = ResetWorldRequest {
        world: target.world.clone(),
        transition: over.map(Into::into),
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    print_result(delivery.send(AdminClient::reset_world, request).await?.clock, &target)
}

/// It prints the id alone, so that a script can keep it.
async fn hold(HoldArgs { time, from, duration, over, target, .. }: HoldArgs) -> anyhow::Result<()> {
    let Some(time) = time else { bail!("want a time of day to hold, or --cancel") };
    let delivery = Delivery::to(&target);
    let request = HoldRequest {
        world: target.world.clone(),
        hour: time.hour().into(),
        minute: time.minute().into(),
        start_time: from,
        duration: duration.map(Into::into),
        transition: over.map(Into::into),
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    let response = delivery.send(AdminClient::hold, request).await?;
    if response.clock.as_ref().is_some_and(|clock| clock.time_scale == 0.0) {
        output::print_diagnostic("note", "this world stands still now; a hold is skipped if it starts during a pause");
    }
    if target.admin.remote.json {
        output::print_message(&response)?;
    } else {
        print_line(response.hold_id)?;
    }
    Ok(())
}

async fn cancel_hold(hold_id: String, target: Target) -> anyhow::Result<()> {
    let delivery = Delivery::to(&target);
    let request = CancelHoldRequest {
        world: target.world.clone(),
        hold_id,
        request_id: delivery.request_id(),
        reason: target.reason(),
    };
    print_result(delivery.send(AdminClient::cancel_hold, request).await?.clock, &target)
}

fn print_result(clock: Option<Clock>, target: &Target) -> anyhow::Result<()> {
    Ok(print_clock(&clock.unwrap_or_default(), target.admin.remote.json)?)
}
