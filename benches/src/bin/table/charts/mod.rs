//! The page's charts.

pub(crate) mod ratios;
mod svg;
pub(crate) mod sweep;
