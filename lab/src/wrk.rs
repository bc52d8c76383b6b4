//! Running wrk against a server of ours, and reading what it prints.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use harness::{PATIENCE, Process, Program, Server};

use crate::peers::WRK;

pub struct Wrk {
    process: Process,
    time: Duration,
}

#[derive(Debug, PartialEq)]
pub struct Report {
    pub requests: f64,
    pub per_second: f64,
    /// wrk's own lines about failed sockets, timeouts and statuses other than 2xx and 3xx.
    pub errors: Vec<String>,
    pub text: String,
}

impl Wrk {
    pub fn start(server: &Server, connections: usize, seconds: u64) -> Result<Wrk> {
        let wrk = Program::new(WRK.command).with_args([
            "--threads=1".to_owned(),
            "--latency".to_owned(),
            "--timeout=10s".to_owned(),
            format!("--connections={connections}"),
            format!("--duration={seconds}s"),
            format!("http://{}/", server.addr()),
        ]);
        Ok(Wrk { process: wrk.spawn()?, time: Duration::from_secs(seconds) })
    }

    pub fn finish(mut self) -> Result<Report> {
        let status = self.process.wait(self.time + PATIENCE)?;
        ensure!(status.success(), "wrk ended with {status}: {}", self.process.stderr());
        let lines = std::iter::from_fn(|| self.process.read_line(PATIENCE).ok());
        parse(lines.collect::<Vec<_>>().join("\n"))
    }
}

fn parse(text: String) -> Result<Report> {
    let lines = || text.lines().map(str::trim);
    let requests = lines().find_map(|line| line.split_once(" requests in ")?.0.parse().ok());
    let rate = lines().find_map(|line| line.strip_prefix("Requests/sec:")?.trim().parse().ok());
    let (requests, per_second) =
        requests.zip(rate).with_context(|| format!("wrk said:\n{text}"))?;
    ensure!(requests > 0.0, "wrk got no replies:\n{text}");
    let is_error = |line: &&str| line.starts_with("Socket errors") || line.starts_with("Non-2xx");
    let errors = lines().filter(is_error).map(str::to_owned).collect();
    Ok(Report { requests, per_second, errors, text })
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn errors_are_found_and_silence_is_no_success() {
        let clean = "  21204 requests in 2.04s, 3.13MB read\nRequests/sec:  10394.07\n";
        let report = parse(clean.into()).unwrap();
        assert_eq!((report.requests, report.per_second), (21204.0, 10394.07));
        assert!(report.errors.is_empty());

        let errors = "  Socket errors: connect 0, read 3, write 0, timeout 0\n  \
                      Non-2xx or 3xx responses: 7\n";
        assert_eq!(parse(format!("{errors}{clean}")).unwrap().errors.len(), 2);
        assert!(parse(clean.replace("21204", "0")).is_err());
        assert!(parse("unable to connect".into()).is_err());
    }
}
