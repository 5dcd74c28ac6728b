//! A finished timeline, and its Chrome trace JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Write};

use super::Kind;

/// Times are nanoseconds since the recording began.
pub(super) struct Event {
    pub(super) kind: Kind,
    pub(super) name: Option<u32>,
    pub(super) start: u64,
    pub(super) end: u64,
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) name: String,
    pub(super) events: Vec<Event>,
}

/// What a [`Recorder`](crate::Recorder) recorded.
pub struct Timeline {
    pub(super) threads: Vec<Thread>,
    pub(super) names: BTreeMap<u32, String>,
    pub(super) end: u64,
    pub(super) dropped: usize,
}

impl Timeline {
    /// The events that came after the recorder was full.
    #[must_use]
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Writes Chrome trace JSON, which Perfetto opens. Buffers its writes.
    ///
    /// Each thread is a track. The events' categories are `label`, `loop` (a thread's share of
    /// one), `stolen` (work from another thread), `steal` and `sleep`.
    ///
    /// # Errors
    ///
    /// Those of `writer`.
    pub fn write_chrome_trace(&self, writer: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(writer);
        write!(
            out,
            r#"{{"otherData":{{"dropped_events":{}}},"traceEvents":["#,
            self.dropped
        )?;
        write!(
            out,
            r#"{{"ph":"M","pid":1,"name":"process_name","args":{{"name":"scheduler"}}}}"#
        )?;
        for (thread, id) in self.threads.iter().zip(1_u64..) {
            let name = Quoted(&thread.name);
            write!(out, ",\n{{\"pid\":1,\"tid\":{id},")?;
            write!(
                out,
                r#""ph":"M","name":"thread_name","args":{{"name":{name}}}}}"#
            )?;
            for event in &thread.events {
                write!(
                    out,
                    ",\n{{\"pid\":1,\"tid\":{id},\"ts\":{},",
                    Micros(event.start)
                )?;
                self.write_event(&mut out, event)?;
            }
        }
        writeln!(out, "]}}")?;
        out.flush()
    }

    fn write_event(&self, out: &mut dyn Write, event: &Event) -> io::Result<()> {
        let label = event
            .name
            .and_then(|name| self.names.get(&name))
            .map(String::as_str);
        let (category, label) = match event.kind {
            Kind::Labelled => ("label", label),
            Kind::Stolen => ("stolen", label),
            Kind::Loop => ("loop", label),
            Kind::Sleep => ("sleep", None),
            Kind::Steal(deque) => {
                write!(out, r#""ph":"i","s":"t","cat":"steal","name":"steal","#)?;
                return write!(out, r#""args":{{"deque":{deque}}}}}"#);
            }
        };
        let name = Quoted(label.unwrap_or(category));
        let duration = Micros(event.end.min(self.end).saturating_sub(event.start));
        write!(
            out,
            r#""ph":"X","dur":{duration},"cat":"{category}","name":{name}}}"#
        )
    }
}

impl fmt::Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let events: usize = self.threads.iter().map(|thread| thread.events.len()).sum();
        f.debug_struct("Timeline")
            .field("events", &events)
            .field("dropped", &self.dropped)
            .finish()
    }
}

/// Nanoseconds, shown as microseconds.
struct Micros(u64);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// A JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                ..' ' => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
