//! Captured output that stays small: its start and its end, however much was printed.

use std::fs::File;
use std::io::{ErrorKind, PipeReader, Read};

const KEPT_AT_EACH_END: usize = 128 << 10;

pub(crate) struct Output {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
    marker: Option<Vec<u8>>,
    /// The last bytes seen, in case the marker arrives in two pieces.
    recent: Vec<u8>,
    saw_marker: bool,
}

impl Output {
    pub fn new(marker: Option<&str>) -> Self {
        let marker = marker.map(|text| text.as_bytes().to_vec());
        Self { head: Vec::new(), tail: Vec::new(), total: 0, marker, recent: Vec::new(), saw_marker: false }
    }

    /// Reads once without waiting. Gives whether anything came, or `None` at the pipe's end.
    pub fn read_from(&mut self, mut pipe: &PipeReader) -> Option<bool> {
        let mut buffer = [0; 16 << 10];
        match pipe.read(&mut buffer) {
            Ok(0) => None,
            Ok(count) => {
                self.push(&buffer[..count]);
                Some(true)
            }
            Err(error) => {
                matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted).then_some(false)
            }
        }
    }

    /// Reads what has been added to a file. The marker counts once its line is whole.
    pub fn has_marker_in_new_lines(&mut self, file: &mut File) -> bool {
        let mut bytes = Vec::new();
        let _ = file.read_to_end(&mut bytes);
        self.push(&bytes);
        self.saw_marker && bytes.ends_with(b"\n")
    }

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        if let Some(marker) = &self.marker {
            self.recent.extend(bytes);
            self.saw_marker |= self.recent.windows(marker.len()).any(|window| window == marker);
            self.recent.drain(..self.recent.len().saturating_sub(marker.len()));
        }
        let (early, late) = bytes.split_at(bytes.len().min(KEPT_AT_EACH_END - self.head.len()));
        self.head.extend(early);
        self.tail.extend(late);
        if self.tail.len() > 2 * KEPT_AT_EACH_END {
            self.tail.drain(..self.tail.len() - KEPT_AT_EACH_END);
        }
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn saw_marker(&self) -> bool {
        self.saw_marker
    }

    pub fn into_text(mut self) -> String {
        let left_out = self.total - (self.head.len() + self.tail.len()) as u64;
        if left_out > 0 {
            self.head.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        self.head.append(&mut self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

/// The end of a program's output, for an error message.
pub fn last_lines(output: &str, count: usize) -> String {
    let lines: Vec<&str> = output.trim().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_start_and_end() {
        let mut output = Output::new(None);
        output.push(b"first");
        (0..1000).for_each(|_| output.push(&[b'.'; 4096]));
        output.push(b"last");
        let text = output.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.contains("bytes left out"));
        assert!(text.len() < 4 * KEPT_AT_EACH_END);
    }

    #[test]
    fn a_marker_in_two_pieces_is_seen() {
        let mut output = Output::new(Some("FAILED"));
        output.push(b"test a ... FAI");
        assert!(!output.saw_marker());
        output.push(b"LED\n");
        assert!(output.saw_marker());
    }
}
