//! A timeline as Chrome trace JSON.

use std::fmt::{self, Write as _};
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use super::{SpanKind, Timeline, TimelineSpan};

impl Timeline {
    /// Writes Chrome trace JSON, which Perfetto opens. Buffers its writes.
    ///
    /// Each thread is a track. The events' categories are `label`, `loop` (a thread's share of
    /// one), `stolen` (work from another thread), `task` (a detached one), `background`, `steal` and
    /// `sleep`.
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
            for (span, event) in self.spans_of(thread).zip(&thread.events) {
                write!(
                    out,
                    ",\n{{\"pid\":1,\"tid\":{id},\"ts\":{},",
                    Micros(span.start)
                )?;
                write_event(&mut out, span, event.victim)?;
            }
        }
        writeln!(out, "]}}")?;
        out.flush()
    }
}

fn write_event(out: &mut dyn Write, span: TimelineSpan<'_>, victim: u32) -> io::Result<()> {
    let category = match span.kind {
        SpanKind::Label => "label",
        SpanKind::Stolen => "stolen",
        SpanKind::Loop => "loop",
        SpanKind::Task => "task",
        SpanKind::Background => "background",
        SpanKind::Sleep => "sleep",
        SpanKind::Steal => {
            write!(out, r#""ph":"i","s":"t","cat":"steal","name":"steal","#)?;
            return write!(out, r#""args":{{"deque":{victim}}}}}"#);
        }
    };
    let name = Quoted(span.label.unwrap_or(category));
    let duration = Micros(span.end - span.start);
    write!(
        out,
        r#""ph":"X","dur":{duration},"cat":"{category}","name":{name}}}"#
    )
}

/// A time, shown as microseconds.
struct Micros(Duration);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0.as_micros(), self.0.as_nanos() % 1000)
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
