//! The kernel's counts of TCP's work. They need no help from a server, but take in every process on this machine.

use std::fs;

use anyhow::{Context, Result};

pub struct TcpCounters {
    pub accepted: f64,
    /// On loopback, those of both sides.
    pub segments: f64,
}

impl TcpCounters {
    pub fn read() -> Result<Self> {
        let snmp = fs::read_to_string("/proc/net/snmp")?;
        let mut lines = snmp.lines().filter(|line| line.starts_with("Tcp:"));
        let (names, values) = lines.next().zip(lines.next()).context("the kernel has no TCP counters")?;
        let counter = |wanted: &str| -> Result<f64> {
            let found = names.split(' ').zip(values.split(' ')).find(|(name, _)| *name == wanted);
            let (_, value) = found.with_context(|| format!("the kernel does not count {wanted}"))?;
            Ok(value.parse()?)
        };
        Ok(Self { accepted: counter("PassiveOpens")?, segments: counter("InSegs")? })
    }
}
