//! The figures that are no ratio of two times.

mod accuracy;
mod fma;
mod footprint;
mod idle;
mod memory;
mod scaling;
mod tree;

pub(crate) struct Report {
    pub(crate) id: &'static str,
    pub(crate) title: &'static str,
    /// Measures, and returns Markdown.
    pub(crate) make: fn() -> Result<String, String>,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// Part of a whole run, and of the page.
    Page,
    /// The same. It also times nothing and has a bound, so `--check` runs it.
    Check,
    /// Slow, and meant for developers, so it runs only if a filter admits it.
    OnRequest,
}

pub(crate) const REPORTS: [Report; 7] = [
    Report {
        id: "report/accuracy",
        title: "Accuracy of the force kernels",
        make: accuracy::report,
        role: Role::Check,
    },
    Report {
        id: "report/tree",
        title: "Accuracy and memory of the tree",
        make: tree::report,
        role: Role::Check,
    },
    Report {
        id: "report/fma",
        title: "Share of the FMA bound",
        make: || Ok(fma::report()),
        role: Role::Page,
    },
    Report {
        id: "report/idle",
        title: "CPU use with little to do",
        make: || Ok(idle::report()),
        role: Role::Page,
    },
    Report {
        id: "report/memory",
        title: "Bytes per entity",
        make: || Ok(memory::report()),
        role: Role::Page,
    },
    Report {
        id: "report/scaling",
        title: "Cost per item at ten times the size",
        make: || Ok(scaling::report()),
        role: Role::OnRequest,
    },
    Report {
        id: "report/footprint",
        title: "Binary size and build time",
        make: footprint::report,
        role: Role::Page,
    },
];
