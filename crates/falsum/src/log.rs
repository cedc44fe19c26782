//! Sends the lines of the debug log to the engine's file, and with `--verbose` to standard error too.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::fmt::time::uptime;
use tracing_subscriber::layer::SubscriberExt;

/// The target of the lines that repeat what standard error shows anyway.
pub const SHOWN: &str = "falsum::shown";

pub fn start(is_verbose: bool) {
    let lines = tracing_subscriber::fmt().with_max_level(Level::DEBUG).with_timer(uptime()).with_level(false);
    let lines = lines.with_writer(move || Line { is_verbose }).finish();
    // The libraries' own lines could hold what Falsum sends through them.
    let own = lines.with(filter_fn(|line| line.target().starts_with("falsum")));
    tracing::subscriber::set_global_default(own).expect("the log is started once");
}

/// Gets each line in one write.
struct Line {
    is_verbose: bool,
}

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = falsum_engine::log::write(&String::from_utf8_lossy(bytes));
        if self.is_verbose && line.split_whitespace().nth(1).is_none_or(|target| !target.starts_with(SHOWN)) {
            crate::progress::tell(line.trim_end());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
