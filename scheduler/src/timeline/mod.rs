//! A record of which thread ran what.
//!
//! The scheduler calls the hooks in this file. While nothing records, each is one load and a
//! branch.

mod chrome;
mod recorder;
mod spans;

use std::cell::Cell;
use std::sync::OnceLock;

pub use recorder::{AlreadyRecording, Recorder};
pub use spans::{Timeline, TimelineSpan};

/// Set by the first recorder. Behind a pointer, so that a program that never records links none of
/// it.
static OPEN: OnceLock<fn(SpanKind, u32) -> Option<Span>> = OnceLock::new();

/// An event on this thread's track, which ends when this is dropped.
pub(crate) struct Span {
    recording: u32,
    index: usize,
    close: fn(&Span),
}

impl Span {
    #[cold]
    fn open(kind: SpanKind, victim: u32) -> Option<Self> {
        OPEN.get()?(kind, victim)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        (self.close)(self);
    }
}

/// A name in the table of one recording.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    recording: u32,
    name: u32,
}

thread_local! {
    /// Recordings are numbered from 1, so this starts as no label.
    static LABEL: Cell<Label> = const { Cell::new(Label { recording: 0, name: 0 }) };
}

/// What a thread was doing in a [`TimelineSpan`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpanKind {
    /// The body of [`label`], or a graph's task.
    Label,
    /// Work from another thread.
    Stolen,
    /// Its share of a loop.
    Loop,
    /// A task from [`spawn`](crate::spawn).
    Task,
    /// A background task, the body of [`background`](crate::background), or work from one of those.
    Background,
    /// Nothing: it was parked, or had paused its background work.
    Sleep,
    /// The moment in which it took work from another thread.
    Steal,
}

/// Runs `body`. On the timeline, it and all the work that comes from it bear `name`.
///
/// Costs one load while no [`Recorder`] runs. See there for an example.
///
/// A detached task bears the label that it was spawned under.
#[inline]
pub fn label<R>(name: &str, body: impl FnOnce() -> R) -> R {
    let _labelled = recorder::is_on().then(|| recorder::intern(name).enter(SpanKind::Label));
    body()
}

impl Label {
    #[inline]
    pub(crate) fn current() -> Self {
        LABEL.get()
    }

    /// Carries the label on in stolen work or a task, until the result is dropped. It shows as `kind`
    /// unless it `is_background`.
    #[inline]
    pub(crate) fn resume_as(self, kind: SpanKind, is_background: bool) -> Option<Labelled> {
        recorder::is_on().then(|| match is_background {
            true => self.enter(SpanKind::Background),
            false => self.enter(kind),
        })
    }

    #[cold]
    fn enter(self, kind: SpanKind) -> Labelled {
        Labelled {
            outer: LABEL.replace(self),
            _span: Span::open(kind, 0),
        }
    }
}

/// A span during which the thread has a label.
pub(crate) struct Labelled {
    outer: Label,
    _span: Option<Span>,
}

impl Drop for Labelled {
    fn drop(&mut self) {
        LABEL.set(self.outer);
    }
}

#[inline]
fn span(kind: SpanKind, victim: u32) -> Option<Span> {
    if recorder::is_on() {
        Span::open(kind, victim)
    } else {
        None
    }
}

#[inline]
pub(crate) fn loop_span() -> Option<Span> {
    span(SpanKind::Loop, 0)
}

pub(crate) fn background_span() -> Option<Span> {
    span(SpanKind::Background, 0)
}

pub(crate) fn sleep_span() -> Option<Span> {
    span(SpanKind::Sleep, 0)
}

#[inline]
pub(crate) fn note_steal(victim: usize) {
    span(SpanKind::Steal, victim as u32);
}
