//! A workload, the sides that run it, and the comparisons between them.

use std::{fmt, sync::Once, time::Duration};

use super::{Answer, Plan, Timer};

/// The name of our own sides.
pub const OURS: &str = "ours";
/// The name of the sides that use no scheduler.
pub const SERIAL: &str = "serial";
pub(crate) const RAYON: &str = "rayon";
/// The name of rayon's sides that are called from one of its threads.
pub const RAYON_INSIDE: &str = "rayon inside its pool";

/// Where rayon is called from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Caller {
    Ordinary,
    Inside,
}

impl Caller {
    pub(crate) const BOTH: [(Self, &str); 2] =
        [(Self::Ordinary, RAYON), (Self::Inside, RAYON_INSIDE)];

    /// Runs `body` there. rayon's global pool has as many threads as ours. Its workers sleep when
    /// idle, so it may outlive the sample.
    pub(crate) fn run<R: Send>(self, body: impl FnOnce() -> R + Send) -> R {
        static START: Once = Once::new();
        START.call_once(|| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(scheduler::thread_count())
                .build_global()
                .expect("rayon is used only through `Caller`");
        });
        match self {
            Self::Ordinary => body(),
            Self::Inside => rayon::scope(|_| body()),
        }
    }
}

/// One way to do a row's work.
pub struct Side {
    /// Whose way it is.
    pub name: String,
    /// Tells apart the sides that share a name, of which the fastest counts. May be empty.
    pub form: String,
    /// Sets up, runs the work under the timer, and tears down. A pool that spins lives in here.
    body: Box<dyn Fn(&mut Timer) -> Answer>,
}

impl Side {
    /// Follows `plan` from a fresh state. Returns the time of all timed runs.
    #[must_use]
    pub fn sample(&self, plan: Plan) -> (Duration, Answer) {
        let (timer, answer) = self.follow(plan);
        (timer.elapsed(), answer)
    }

    fn follow(&self, plan: Plan) -> (Timer, Answer) {
        let mut timer = Timer::new(plan);
        let answer = (self.body)(&mut timer);
        (timer, answer)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form.as_str() {
            "" => write!(f, "{}", self.name),
            form => write!(f, "{} ({form})", self.name),
        }
    }
}

impl fmt::Debug for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A workload and everybody's ways to run it.
///
/// Sides that share a name are that library's *forms*. Only the fastest is reported.
#[derive(Debug)]
pub struct Row {
    /// Short and unique, such as `scheduler/sort`.
    pub id: String,
    /// What the table calls it.
    pub title: String,
    /// How many items one run handles.
    pub items: usize,
    /// The size of a sample.
    pub plan: Plan,
    /// Ours come first.
    pub sides: Vec<Side>,
    /// The least ratio that we aim for against each named peer.
    pub(crate) targets: Vec<(&'static str, f64)>,
    /// The same against the fastest of all peers.
    pub(crate) best_peer_target: Option<f64>,
    /// The most CPU time that we aim to use, over that of serial code.
    pub(crate) cpu_target: Option<f64>,
}

impl Row {
    pub(crate) fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        items: usize,
        runs: u64,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            items,
            plan: Plan::warm(runs),
            sides: Vec::new(),
            targets: Vec::new(),
            best_peer_target: None,
            cpu_target: None,
        }
    }

    pub(crate) fn side(
        mut self,
        name: impl Into<String>,
        form: impl Into<String>,
        body: impl Fn(&mut Timer) -> Answer + 'static,
    ) -> Self {
        let (name, form, body) = (name.into(), form.into(), Box::new(body));
        self.sides.push(Side { name, form, body });
        self
    }

    /// Adds `body` twice: on an ordinary thread, and inside rayon's pool.
    pub(crate) fn rayon(
        self,
        form: &str,
        body: impl Fn(&mut Timer) -> Answer + Copy + Send + 'static,
    ) -> Self {
        Caller::BOTH.into_iter().fold(self, |row, (caller, name)| {
            row.side(name, form, move |timer| caller.run(move || body(timer)))
        })
    }

    /// Applies `add` once for each of `forms`.
    pub(crate) fn each<F>(
        self,
        forms: impl IntoIterator<Item = F>,
        add: impl FnMut(Self, F) -> Self,
    ) -> Self {
        forms.into_iter().fold(self, add)
    }

    /// Sets the least ratio that we aim for against `peer`. Only the terminal shows it.
    pub(crate) fn target(mut self, peer: &'static str, ratio: f64) -> Self {
        self.targets.push((peer, ratio));
        self
    }

    /// Sets the most CPU time that we aim to use, over that of serial code. Only the terminal shows it.
    pub(crate) fn cpu_target(mut self, ratio: f64) -> Self {
        self.cpu_target = Some(ratio);
        self
    }

    /// Runs every side once.
    ///
    /// # Errors
    ///
    /// Names the first side whose answer is not ours.
    pub fn check(&self) -> Result<(), String> {
        let sides: Vec<&Side> = self.sides.iter().collect();
        self.round(&sides, Plan::ONCE, 0).map(drop)
    }

    /// Samples each of `sides`, starting with side `first`, and checks the answers. Returns the timer
    /// of each, in the order of `sides`.
    pub(crate) fn round(
        &self,
        sides: &[&Side],
        plan: Plan,
        first: usize,
    ) -> Result<Vec<Timer>, String> {
        let first = first % sides.len();
        let order = sides[first..].iter().chain(&sides[..first]);
        let mut samples: Vec<_> = order.map(|side| side.follow(plan)).collect();
        samples.rotate_right(first);
        for (side, (_, answer)) in sides.iter().zip(&samples) {
            if !samples[0].1.agrees_with(answer) {
                let (id, ours) = (&self.id, sides[0]);
                return Err(format!(
                    "{id}: {side} and {ours} computed different results"
                ));
            }
        }
        Ok(samples.into_iter().map(|(timer, _)| timer).collect())
    }
}
