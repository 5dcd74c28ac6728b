//! A finished timeline, and its spans.

use std::collections::BTreeMap;
use std::fmt;
use std::thread::ThreadId;
use std::time::Duration;

use super::SpanKind;

/// Times are nanoseconds since the recording began.
pub(super) struct Event {
    pub(super) kind: SpanKind,
    /// For a steal, the queue that it was from.
    pub(super) victim: u32,
    pub(super) name: Option<u32>,
    pub(super) start: u64,
    pub(super) end: u64,
}

pub(super) struct Thread {
    pub(super) id: ThreadId,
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

/// A stretch of one thread's time. See [`Timeline::spans`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TimelineSpan<'a> {
    /// The same for a thread in every recording.
    pub thread: ThreadId,
    /// The thread's name, or `unnamed thread`.
    pub thread_name: &'a str,
    /// What the thread was doing.
    pub kind: SpanKind,
    /// The innermost [`label`](crate::label) or graph task that the work came from.
    pub label: Option<&'a str>,
    /// How many of the thread's spans enclose it.
    pub depth: usize,
    /// Since the recording began.
    pub start: Duration,
    /// Likewise. The end of the recording, for what was still running then.
    pub end: Duration,
}

impl Timeline {
    /// The events that came after the recorder was full.
    #[must_use]
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// All that began during the recording: thread by thread, and each thread's in the order of their
    /// starts. For an overlay, record one frame and draw a bar for each span.
    ///
    /// ```
    /// use scheduler::{Recorder, SpanKind, label, parallel_for};
    ///
    /// let recorder = Recorder::start(10_000)?;
    /// label("physics", || parallel_for(|_bodies| {}, 0..1000));
    /// let frame = recorder.finish();
    ///
    /// let mut labelled = frame.spans().filter(|span| span.kind == SpanKind::Label);
    /// let physics = labelled.next().unwrap();
    /// assert_eq!(physics.label, Some("physics"));
    /// assert!(physics.start <= physics.end);
    /// # Ok::<(), scheduler::AlreadyRecording>(())
    /// ```
    pub fn spans(&self) -> impl Iterator<Item = TimelineSpan<'_>> {
        self.threads.iter().flat_map(|thread| self.spans_of(thread))
    }

    pub(super) fn spans_of<'a>(
        &'a self,
        thread: &'a Thread,
    ) -> impl Iterator<Item = TimelineSpan<'a>> {
        // The ends of the spans that enclose the next one.
        let mut open = Vec::new();
        thread.events.iter().map(move |event| {
            while open.pop_if(|end| *end <= event.start).is_some() {}
            let (depth, end) = (open.len(), event.end.min(self.end).max(event.start));
            open.push(end);
            let name = event.name.filter(|_| event.kind != SpanKind::Sleep);
            TimelineSpan {
                thread: thread.id,
                thread_name: &thread.name,
                kind: event.kind,
                label: name.and_then(|name| Some(self.names.get(&name)?.as_str())),
                depth,
                start: Duration::from_nanos(event.start),
                end: Duration::from_nanos(end),
            }
        })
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
