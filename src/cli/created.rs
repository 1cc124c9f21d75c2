//! `world`: the worlds that are created at run time.

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};

use super::output::{describe_time, print_reply};
use super::remote::{AdminArgs, AdminClient};
use super::world::OrderArgs;
use crate::clock::{DEFAULT_WORLD, Span, TimeOfDay};
use crate::config::{parse_span, parse_time_of_day};
use crate::proto::{
    CreateWorldRequest, CreatedWorld, DeleteWorldRequest, HourAndMinute, ListCreatedWorldsRequest,
    ListCreatedWorldsResponse,
};

const PAGE_SIZE: i32 = 1_500;

#[derive(Subcommand)]
pub enum CreatedCommand {
    /// Give a dungeon or an island a clock of its own, and print that
    Create(CreateArgs),
    /// End a created world, and its streams
    Delete {
        /// The world's name
        name: String,
        #[command(flatten)]
        order: OrderArgs,
    },
    /// List the created worlds, in order of name
    List {
        /// Only those whose names begin with this
        #[arg(long, value_name = "TEXT")]
        prefix: Option<String>,
        #[command(flatten)]
        admin: AdminArgs,
    },
}

#[derive(Args)]
pub struct CreateArgs {
    /// Up to 64 letters, digits, - and _
    name: String,
    /// The world of the config whose settings it has, and at whose game time it begins
    #[arg(long, value_name = "WORLD", default_value = DEFAULT_WORLD, value_parser = NonEmptyStringValueParser::new())]
    like: String,
    /// Begin at the next such time of day instead, such as 22:00
    #[arg(long, value_name = "TIME", value_parser = parse_time_of_day)]
    at: Option<TimeOfDay>,
    /// Begin paused
    #[arg(long)]
    paused: bool,
    /// The real time after which it is deleted, such as 2h [default: for ever]
    #[arg(long = "for", value_name = "DURATION", value_parser = parse_span)]
    lifetime: Option<Span>,
    #[command(flatten)]
    order: OrderArgs,
}

pub async fn run(command: CreatedCommand) -> anyhow::Result<()> {
    match command {
        CreatedCommand::Create(args) => create(args).await,
        CreatedCommand::Delete { name, order } => delete(name, order).await,
        CreatedCommand::List { prefix, admin } => list(prefix.unwrap_or_default(), admin).await,
    }
}

async fn create(CreateArgs { name, like, at, paused, lifetime, order }: CreateArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = order.fields_for(name);
    let start = at.map(|time| HourAndMinute { hour: time.hour().into(), minute: time.minute().into() });
    let request =
        CreateWorldRequest { world, like, start, paused, lifetime: lifetime.map(Into::into), request_id, reason };
    order.print_clock(order.deliver(AdminClient::create_world, request).await?.clock)
}

async fn delete(name: String, order: OrderArgs) -> anyhow::Result<()> {
    let (world, request_id, reason) = order.fields_for(name.clone());
    let response = order.deliver(AdminClient::delete_world, DeleteWorldRequest { world, request_id, reason }).await?;
    print_reply(&response, order.admin.remote.json, || [format!("deleted {name}")])
}

async fn list(prefix: String, admin: AdminArgs) -> anyhow::Result<()> {
    let daemon = admin.connect().await?;
    let mut all = ListCreatedWorldsResponse::default();
    loop {
        let request =
            ListCreatedWorldsRequest { prefix: prefix.clone(), page_size: PAGE_SIZE, page_token: all.next_page_token };
        let page = daemon.call(AdminClient::list_created_worlds, request).await?;
        all.worlds.extend(page.worlds);
        all.next_page_token = page.next_page_token;
        if all.next_page_token.is_empty() {
            let line = |world: &CreatedWorld| format!("{}  {}", world.name, describe_created(world));
            return print_reply(&all, admin.remote.json, || all.worlds.iter().map(line));
        }
    }
}

pub fn describe_created(CreatedWorld { like, create_time, expire_time, .. }: &CreatedWorld) -> String {
    let until = expire_time.map(|time| format!(" until {}", describe_time(Some(time)))).unwrap_or_default();
    format!("like {like}, from {}{until}", describe_time(*create_time))
}
