//! What a run reports at its end.

use std::fmt;

use nbody_demo::{Energy, Kernel, Method, Settings};
use serde_json::json;

use crate::{console, energy, interrupt, run::Run};

#[derive(Debug)]
pub(crate) struct Summary {
    bodies: usize,
    steps: u64,
    /// Simulated, since the first start.
    time: f64,
    threads: usize,
    settings: Settings,
    energy_start: Option<Energy>,
    energy_end: Option<Energy>,
    seconds: f64,
    interrupted: bool,
}

impl Summary {
    pub(crate) fn of(run: &Run, energy_end: Option<Energy>) -> Self {
        Self {
            bodies: run.start().bodies.len(),
            steps: run.simulation().steps_done(),
            threads: scheduler::thread_count(),
            settings: run.start().settings,
            time: run.now().time,
            energy_start: run.energy_start(),
            energy_end,
            seconds: run.stepping().as_secs_f64(),
            interrupted: interrupt::is_requested(),
        }
    }

    pub(crate) fn drift(&self) -> Option<f64> {
        Some(energy::drift(self.energy_start?, self.energy_end?))
    }

    fn interactions_per_second(&self) -> f64 {
        if self.seconds > 0.0 {
            (self.bodies as f64).powi(2) * self.steps as f64 / self.seconds
        } else {
            0.0
        }
    }

    /// A value that is missing or not finite becomes `null`.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        json!({
            "bodies": self.bodies,
            "steps": self.steps,
            "time": self.time,
            "method": self.settings.method.to_string(),
            "threads": self.threads,
            "kernel": Kernel::fastest().name(),
            "g": self.settings.g,
            "dt": self.settings.dt,
            "softening": self.settings.softening,
            "integrator": self.settings.integrator.to_string(),
            "precision": self.settings.precision.to_string(),
            "energy_start": self.energy_start.map(Energy::total),
            "energy_end": self.energy_end.map(Energy::total),
            "energy_drift": self.drift(),
            "seconds": self.seconds,
            "interactions_per_second": self.interactions_per_second(),
            "interrupted": self.interrupted,
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings {
            g,
            dt,
            softening,
            integrator,
            precision,
            method,
            theta,
        } = self.settings;
        let early = if self.interrupted {
            " (interrupted)"
        } else {
            ""
        };
        writeln!(
            f,
            "bodies   {} (G {g:?}, softening {softening:?})",
            self.bodies
        )?;
        writeln!(f, "steps    {} of {dt:?}, {integrator}{early}", self.steps)?;
        writeln!(f, "time     {}", console::rounded(self.time))?;
        match method {
            Method::Direct => writeln!(f, "method   {method}")?,
            Method::Tree => writeln!(f, "method   {method} (theta {theta:?})")?,
        }
        writeln!(f, "threads  {}", self.threads)?;
        writeln!(f, "kernel   {}, {precision}", Kernel::fastest().name())?;
        let [start, end] = [self.energy_start, self.energy_end].map(|energy| match energy {
            Some(it) if (0.01..1e6).contains(&it.total().abs()) => format!("{:.9}", it.total()),
            Some(it) => format!("{:.8e}", it.total()),
            None => "unknown".to_owned(),
        });
        write!(f, "energy   {start} to {end}")?;
        if let Some(drift) = self.drift() {
            write!(f, " (drift {drift:.1e})")?;
        }
        let (seconds, rate) = (self.seconds, self.interactions_per_second());
        // The tree visits far fewer pairs than it stands for.
        let like = if method == Method::Tree { "like " } else { "" };
        write!(
            f,
            "\nseconds  {seconds:.6} ({like}{rate:.2e} interactions a second)"
        )
    }
}
