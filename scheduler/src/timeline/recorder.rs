//! Collecting events. Each thread writes to a track of its own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::error::Error;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Instant;
use std::{fmt, mem, thread};

use super::spans::{Event, Thread, Timeline};
use super::{Label, OPEN, Span, SpanKind};
use crate::sync::unpoisoned;

const MAX_NAMES: usize = 4096;
const MAX_NAME_CHARS: usize = 256;

/// The number of the recording under way, or 0. Only a hint: `ACTIVE` hands the recording over.
static ON: AtomicU32 = AtomicU32::new(0);
static ACTIVE: RwLock<Option<Arc<Recording>>> = RwLock::new(None);

thread_local! {
    static TRACK: RefCell<Option<Arc<Track>>> = const { RefCell::new(None) };
}

struct Recording {
    number: u32,
    start: Instant,
    max_events: usize,
    /// Those that found no room included. Carries no data.
    events: AtomicUsize,
    names: RwLock<BTreeMap<String, u32>>,
    /// Emptied when the recording ends, since each track points back here.
    tracks: Mutex<Vec<Arc<Track>>>,
}

struct Track {
    recording: Arc<Recording>,
    /// Contended only when the recording ends.
    thread: Mutex<Thread>,
}

#[inline]
pub(super) fn is_on() -> bool {
    ON.load(Relaxed) != 0
}

/// The label for `name`, or no label if the table is full.
#[cold]
pub(super) fn intern(name: &str) -> Label {
    let name = name
        .char_indices()
        .nth(MAX_NAME_CHARS)
        .map_or(name, |(end, _)| &name[..end]);
    let find = |recording: &Arc<Recording>| {
        let known = unpoisoned(recording.names.read()).get(name).copied();
        let name = known.or_else(|| {
            let mut names = unpoisoned(recording.names.write());
            let next = names.len();
            (next < MAX_NAMES).then(|| *names.entry(name.to_owned()).or_insert(next as u32))
        })?;
        Some(Label {
            recording: recording.number,
            name,
        })
    };
    unpoisoned(ACTIVE.read())
        .as_ref()
        .and_then(find)
        .unwrap_or(Label {
            recording: 0,
            name: 0,
        })
}

impl Recording {
    fn nanos(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }

    fn has_room(&self) -> bool {
        let count = |events: usize| events.checked_add(1);
        self.events
            .fetch_update(Relaxed, Relaxed, count)
            .is_ok_and(|events| events < self.max_events)
    }
}

/// This thread's track, if the recording has room for one more event.
fn admit(cached: &mut Option<Arc<Track>>) -> Option<&Arc<Track>> {
    cached.take_if(|track| track.recording.number != ON.load(Relaxed));
    if let Some(track) = cached {
        return track.recording.has_room().then_some(track);
    }
    // Held to the end, so that no track joins a recording that has ended.
    let active = unpoisoned(ACTIVE.read());
    let recording = active.as_ref().filter(|recording| recording.has_room())?;
    let name = thread::current()
        .name()
        .unwrap_or("unnamed thread")
        .to_owned();
    let thread = Mutex::new(Thread {
        id: thread::current().id(),
        name,
        events: Vec::new(),
    });
    let track = Arc::new(Track {
        recording: Arc::clone(recording),
        thread,
    });
    unpoisoned(recording.tracks.lock()).push(Arc::clone(&track));
    Some(cached.insert(track))
}

fn open(kind: SpanKind, victim: u32) -> Option<Span> {
    let add_event = |cached: &RefCell<Option<Arc<Track>>>| {
        let mut cached = cached.borrow_mut();
        let Track { recording, thread } = &**admit(&mut cached)?;
        let label = Label::current();
        let name = (label.recording == recording.number).then_some(label.name);
        let events = &mut unpoisoned(thread.lock()).events;
        events.push(Event {
            kind,
            victim,
            name,
            start: recording.nanos(),
            end: u64::MAX,
        });
        Some(Span {
            recording: recording.number,
            index: events.len() - 1,
            close,
        })
    };
    TRACK.try_with(add_event).ok()?
}

fn close(span: &Span) {
    let _ = TRACK.try_with(|cached| {
        if let Some(Track { recording, thread }) = cached.borrow().as_deref()
            && recording.number == span.recording
            && let Some(event) = unpoisoned(thread.lock()).events.get_mut(span.index)
        {
            event.end = recording.nanos();
        }
    });
}

/// Records which thread runs what, with steals and sleeps, in all pools of the process.
///
/// Dropping it ends the recording and throws it away.
///
/// It counts all threads' events in one word, which slows a large pool while it records.
///
/// ```
/// use scheduler::{Recorder, label, parallel_for};
///
/// let recorder = Recorder::start(100_000)?;
/// label("animate", || parallel_for(|_bones| {}, 0..1000));
///
/// let mut json = Vec::new();
/// recorder.finish().write_chrome_trace(&mut json)?;
/// assert!(String::from_utf8(json)?.contains("animate"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the recording ends when the recorder is dropped"]
pub struct Recorder(Arc<Recording>);

impl Recorder {
    /// Starts to record. The first `max_events` are kept, at 32 bytes each, and later ones counted.
    /// So are the first 4096 names, up to 256 characters each.
    ///
    /// # Errors
    ///
    /// If another recorder is running.
    ///
    /// # Panics
    ///
    /// On a target without a clock, such as `wasm32-unknown-unknown`.
    pub fn start(max_events: usize) -> Result<Self, AlreadyRecording> {
        /// Changed only under the lock of `ACTIVE`.
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let mut active = unpoisoned(ACTIVE.write());
        if active.is_some() {
            return Err(AlreadyRecording);
        }
        let recording = active.insert(Arc::new(Recording {
            number: STARTED.fetch_add(1, Relaxed) % u32::MAX + 1,
            start: Instant::now(),
            max_events,
            events: AtomicUsize::new(0),
            names: RwLock::default(),
            tracks: Mutex::default(),
        }));
        OPEN.get_or_init(|| open);
        ON.store(recording.number, Relaxed);
        Ok(Self(Arc::clone(recording)))
    }

    /// Ends the recording. Whatever is still running, or asleep, ends here on the timeline.
    #[must_use]
    pub fn finish(self) -> Timeline {
        self.stop()
    }

    fn stop(&self) -> Timeline {
        let recording = &self.0;
        let mut active = unpoisoned(ACTIVE.write());
        if active
            .take_if(|active| Arc::ptr_eq(active, recording))
            .is_some()
        {
            ON.store(0, Relaxed);
        }
        drop(active);
        let tracks = mem::take(&mut *unpoisoned(recording.tracks.lock()));
        let threads = tracks.iter().map(|track| {
            let mut thread = unpoisoned(track.thread.lock());
            Thread {
                id: thread.id,
                name: mem::take(&mut thread.name),
                events: mem::take(&mut thread.events),
            }
        });
        let threads = threads.collect();
        let names = mem::take(&mut *unpoisoned(recording.names.write()));
        Timeline {
            threads,
            names: names
                .into_iter()
                .map(|(name, index)| (index, name))
                .collect(),
            end: recording.nanos(),
            dropped: recording
                .events
                .load(Relaxed)
                .saturating_sub(recording.max_events),
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder")
            .field("max_events", &self.0.max_events)
            .finish_non_exhaustive()
    }
}

/// A [`Recorder`] was started while another was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AlreadyRecording;

impl fmt::Display for AlreadyRecording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a timeline is already being recorded")
    }
}

impl Error for AlreadyRecording {}
