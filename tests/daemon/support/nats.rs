//! Real `nats-server` processes.

use std::net::TcpListener;
use std::process::Command;

use super::Folder;
use super::process::Process;

pub struct Nats {
    pub folder: Folder,
    ports: Vec<u16>,
    pub nodes: Vec<Process>,
}

impl Nats {
    /// `settings` go into each node's config. The folder has `cert.pem` and `key.pem` for them to name.
    pub async fn start(count: usize, settings: &str) -> Self {
        let folder = Folder::new("");
        let host = folder.host;
        let (cert, key) = super::certificate(&host.to_string());
        folder.write("cert.pem", cert);
        folder.write("key.pem", key);
        let listeners: Vec<_> = (0..count * 2).map(|_| TcpListener::bind((host, 0)).unwrap()).collect();
        let mut ports: Vec<u16> = listeners.into_iter().map(|listener| listener.local_addr().unwrap().port()).collect();
        let route_ports = ports.split_off(count);
        let routes: Vec<_> = route_ports.iter().map(|port| format!("\"nats://{host}:{port}\"")).collect();
        for (node, (port, route_port)) in ports.iter().zip(route_ports).enumerate() {
            let cluster =
                format!("cluster {{ name: test, listen: \"{host}:{route_port}\", routes: [{}] }}", routes.join(","));
            let cluster = if count > 1 { &cluster } else { "" };
            let config = format!(
                "server_name: n{node}\nlisten: \"{host}:{port}\"\njetstream {{ store_dir: store{node} }}\n{cluster}\n{settings}\n"
            );
            folder.write(&format!("n{node}.conf"), config);
        }
        let mut nats = Self { folder, ports, nodes: Vec::new() };
        nats.restart().await;
        nats
    }

    pub fn stop(&mut self) {
        self.nodes.clear();
    }

    pub async fn restart(&mut self) {
        self.stop();
        for node in 0..self.ports.len() {
            let mut command = Command::new("nats-server");
            self.nodes
                .push(Process::spawn(command.args(["-c", &format!("n{node}.conf")]).current_dir(self.folder.path(""))));
        }
        for node in &self.nodes {
            node.says("Server is ready").await;
        }
    }

    pub async fn lose_all_data(&mut self) {
        self.stop();
        for node in 0..self.ports.len() {
            std::fs::remove_dir_all(self.folder.path(&format!("store{node}"))).unwrap();
        }
        self.restart().await;
    }

    /// The first node's.
    pub fn address(&self) -> String {
        format!("{}:{}", self.folder.host, self.ports[0])
    }

    /// A client of the test's own.
    pub async fn jetstream(&self) -> async_nats::jetstream::Context {
        let client = async_nats::connect(self.address()).await.unwrap();
        async_nats::jetstream::new(client)
    }

    /// The value of one of the bucket's keys.
    pub async fn read(&self, key: &str) -> Option<String> {
        let stream = self.jetstream().await.get_stream("KV_shichen").await.unwrap();
        let message = stream.get_last_raw_message_by_subject(&format!("$KV.shichen.{key}")).await.ok()?;
        Some(String::from_utf8_lossy(&message.payload).into_owned())
    }

    pub async fn write(&self, key: &str, value: &'static str) {
        self.jetstream().await.publish(format!("$KV.shichen.{key}"), value.into()).await.unwrap().await.unwrap();
    }

    /// The daemon's setting.
    pub fn urls(&self) -> String {
        format!(
            "cluster.nats_urls = {:?}\n",
            self.ports.iter().map(|port| format!("nats://{}:{port}", self.folder.host)).collect::<Vec<_>>()
        )
    }
}
