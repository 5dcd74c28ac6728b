//! The figures that are no ratio of two times.

mod accuracy;
mod fma;
mod footprint;
mod idle;
mod memory;
mod scaling;

pub(crate) struct Report {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    /// Measures, and returns Markdown.
    pub(crate) make: fn() -> Result<String, String>,
    /// Whether it times nothing and has a bound, so that `--check` runs it.
    pub(crate) is_check: bool,
}

pub(crate) const REPORTS: [Report; 6] = [
    Report {
        id: "report/accuracy",
        title: "Accuracy of the force kernels",
        make: accuracy::report,
        is_check: true,
    },
    Report {
        id: "report/fma",
        title: "Share of the FMA bound",
        make: || Ok(fma::report()),
        is_check: false,
    },
    Report {
        id: "report/idle",
        title: "CPU use with little to do",
        make: || Ok(idle::report()),
        is_check: false,
    },
    Report {
        id: "report/memory",
        title: "Bytes per entity",
        make: || Ok(memory::report()),
        is_check: false,
    },
    Report {
        id: "report/scaling",
        title: "Cost per item at ten times the size",
        make: || Ok(scaling::report()),
        is_check: false,
    },
    Report {
        id: "report/footprint",
        title: "Binary size and build time",
        make: footprint::report,
        is_check: false,
    },
];
