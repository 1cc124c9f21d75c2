//! Core NATS.

use anyhow::{Result, bail};

use super::protocol::{Deliver, Publish, TOPIC, Wire, split_line, split_payload};

pub struct Nats;

impl Wire for Nats {
    fn subscribe(&mut self, out: &mut Vec<u8>) {
        self.handshake(out);
        out.extend(format!("SUB {TOPIC} 1\r\n").bytes());
    }

    fn read<'a>(&mut self, input: &'a [u8], out: &mut Vec<u8>, deliver: Deliver) -> Result<Option<&'a [u8]>> {
        let Some((line, rest)) = split_line(input) else { return Ok(None) };
        let mut words = line.split(|&byte| byte == b' ');
        match (words.next(), words.next_back()) {
            (Some(b"MSG"), Some(length)) => {
                let Some((message, rest)) = split_payload(length, rest)? else { return Ok(None) };
                deliver(0, message)?;
                return Ok(Some(rest));
            }
            (Some(b"PING"), _) => out.extend(b"PONG\r\n"),
            (Some(b"INFO" | b"PONG"), _) => {}
            _ => bail!("NATS says {}", line.escape_ascii()),
        }
        Ok(Some(rest))
    }
}

impl Publish for Nats {
    fn handshake(&mut self, out: &mut Vec<u8>) {
        out.extend(b"CONNECT {\"verbose\":false,\"pedantic\":false,\"protocol\":1}\r\nPING\r\n");
    }

    fn publish(&mut self, message: &[u8], out: &mut Vec<u8>) {
        out.extend([format!("PUB {TOPIC} {}\r\n", message.len()).as_bytes(), message, b"\r\n"].concat());
    }
}
