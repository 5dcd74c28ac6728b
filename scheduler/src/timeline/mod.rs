//! A record of which thread ran what.
//!
//! The scheduler calls the hooks in this file. While nothing records, each is one load and a
//! branch.

mod chrome;
mod recorder;

use std::cell::Cell;
use std::sync::OnceLock;

pub use chrome::Timeline;

pub use recorder::{AlreadyRecording, Recorder};

/// Set by the first recorder. Behind a pointer, so that a program that never records links none of
/// it.
static OPEN: OnceLock<fn(Kind) -> Option<Span>> = OnceLock::new();

/// An event on this thread's track, which ends when this is dropped.
pub(crate) struct Span {
    recording: u32,
    index: usize,
    close: fn(&Span),
}

impl Span {
    #[cold]
    fn open(kind: Kind) -> Option<Self> {
        OPEN.get()?(kind)
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        (self.close)(self);
    }
}

/// A name in the table of one recording.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    recording: u32,
    name: u32,
}

thread_local! {
    /// Recordings are numbered from 1, so this starts as no label.
    static LABEL: Cell<Label> = const { Cell::new(Label { recording: 0, name: 0 }) };
}

#[derive(Clone, Copy)]
enum Kind {
    /// The body of [`label`], or a graph's task.
    Labelled,
    /// A job from another thread.
    Stolen,
    /// A thread's share of a loop.
    Loop,
    Sleep,
    /// The moment of a steal from this deque.
    Steal(u32),
}

/// Runs `body`. On the timeline, it and all the work that comes from it bear `name`.
///
/// Costs one load while no [`Recorder`] runs. See there for an example.
#[inline]
pub fn label<R>(name: &str, body: impl FnOnce() -> R) -> R {
    let _labelled = recorder::is_on().then(|| recorder::intern(name).enter(Kind::Labelled));
    body()
}

impl Label {
    #[inline]
    pub(crate) fn current() -> Self {
        LABEL.get()
    }

    /// Carries the label on in a stolen job, until the result is dropped.
    #[inline]
    pub(crate) fn resume(self) -> Option<Labelled> {
        recorder::is_on().then(|| self.enter(Kind::Stolen))
    }

    #[cold]
    fn enter(self, kind: Kind) -> Labelled {
        Labelled {
            outer: LABEL.replace(self),
            _span: Span::open(kind),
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
fn span(kind: Kind) -> Option<Span> {
    if recorder::is_on() {
        Span::open(kind)
    } else {
        None
    }
}

#[inline]
pub(crate) fn loop_span() -> Option<Span> {
    span(Kind::Loop)
}

pub(crate) fn sleep_span() -> Option<Span> {
    span(Kind::Sleep)
}

#[inline]
pub(crate) fn note_steal(deque: usize) {
    span(Kind::Steal(deque as u32));
}
