//! Calls that many tests make.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::transport::{Channel, Endpoint};
use tonic::{Status, Streaming};
use tonic_health::pb::health_client::HealthClient;

use super::admin_service_client::AdminServiceClient;
use super::clock_service_client::ClockServiceClient;
use super::ingest_service_client::IngestServiceClient;
use super::*;

fn channel(address: &str) -> Channel {
    Endpoint::from_shared(format!("http://{address}")).unwrap().timeout(PATIENCE).connect_lazy()
}

/// Each client has a connection of its own.
impl Daemon {
    pub fn clocks(&self) -> ClockServiceClient<Channel> {
        ClockServiceClient::new(channel(&self.public))
    }

    pub fn ingest(&self) -> IngestServiceClient<Channel> {
        IngestServiceClient::new(channel(&self.admin))
    }

    pub fn control(&self) -> AdminServiceClient<Channel> {
        AdminServiceClient::new(channel(&self.admin))
    }

    /// On the public port and on the admin port.
    pub fn health(&self) -> [HealthClient<Channel>; 2] {
        [&self.public, &self.admin].map(|address| HealthClient::new(channel(address)))
    }

    pub async fn now(&self, world: &str) -> Clock {
        self.clock_at(world, None).await
    }

    pub async fn clock_at(&self, world: &str, at: Option<Timestamp>) -> Clock {
        let request = GetClockRequest { world: world.into(), locales: vec![], at };
        self.clocks().get_clock(request).await.unwrap().into_inner().clock.unwrap()
    }

    pub async fn changes(&self, request: ListChangesRequest) -> Result<Vec<Clock>, Status> {
        Ok(self.clocks().list_changes(request).await?.into_inner().clocks)
    }

    pub async fn world(&self, name: &str) -> World {
        let worlds = self.clocks().list_worlds(ListWorldsRequest {}).await.unwrap().into_inner().worlds;
        worlds.into_iter().find(|world| world.name == name).unwrap()
    }

    pub async fn clock_in(&self, world: &str, locale: &str) -> Clock {
        let request = GetClockRequest { world: world.into(), locales: vec![locale.into()], at: None };
        self.clocks().get_clock(request).await.unwrap().into_inner().clock.unwrap()
    }

    pub async fn watch(&self, world: &str, locale: &str) -> Stream {
        let request = WatchClockRequest { world: world.into(), locales: vec![locale.into()], interval: None };
        Stream(self.clocks().watch_clock(request).await.unwrap().into_inner())
    }

    pub async fn report(&self, time: f64, force: bool) -> Result<Outcome, Status> {
        let request = ReportServerTimeRequest { server_time: timestamp(time), force, ..Default::default() };
        Ok(self.ingest().report_server_time(request).await?.into_inner().outcome())
    }

    pub async fn set(&self, hour: i32, minute: i32) -> Result<Clock, Status> {
        let request = SetTimeOfDayRequest { hour, minute, ..Default::default() };
        Ok(self.control().set_time_of_day(request).await?.into_inner().clock.unwrap())
    }

    pub async fn status(&self) -> GetStatusResponse {
        self.control().get_status(GetStatusRequest {}).await.unwrap().into_inner()
    }

    pub async fn reload(&self) -> ReloadResponse {
        self.control().reload(ReloadRequest {}).await.unwrap().into_inner()
    }

    pub async fn metric(&self, series: &str) -> f64 {
        let text = http(&self.admin, "GET /metrics", "").await.1;
        text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok()).expect(series)
    }
}

pub struct Stream(pub Streaming<WatchClockResponse>);

impl Stream {
    pub async fn next(&mut self) -> Clock {
        within("a clock", self.0.message()).await.unwrap().unwrap().clock.unwrap()
    }

    pub async fn until(&mut self, wanted: impl Fn(&Clock) -> bool) -> Clock {
        let search = async {
            loop {
                let clock = self.next().await;
                if wanted(&clock) {
                    return clock;
                }
            }
        };
        within("the wanted clock", search).await
    }

    pub async fn end(&mut self) -> Result<(), Status> {
        while within("the stream's end", self.0.message()).await?.is_some() {}
        Ok(())
    }
}

/// The status and the whole response. Each of `headers` ends with CRLF.
pub async fn http(address: &str, request: &str, headers: &str) -> (u16, String) {
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket.write_all(format!("{request} HTTP/1.0\r\n{headers}\r\n").as_bytes()).await.unwrap();
    let mut response = String::new();
    within(request, socket.read_to_string(&mut response)).await.unwrap();
    (response[9..12].parse().unwrap(), response)
}
