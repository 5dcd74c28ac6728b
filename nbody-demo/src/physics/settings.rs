//! What decides a run's result, besides its bodies.

use std::{error::Error, fmt, str::FromStr};

/// What decides a run's result, besides its bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The gravitational constant.
    pub g: f64,
    /// The time that one step covers.
    pub dt: f64,
    /// The length ε in `G m d / (d² + ε²)^1.5`.
    pub softening: f64,
    /// How a step advances the bodies.
    pub integrator: Integrator,
    /// The type that the bodies are held in.
    pub precision: Precision,
}

/// The settings for bodies that come from a file.
impl Default for Settings {
    fn default() -> Self {
        Self {
            g: 1.0,
            dt: 0.001,
            softening: 0.0,
            integrator: Integrator::Leapfrog,
            precision: Precision::F64,
        }
    }
}

/// How a step advances the bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrator {
    /// Half a kick, a drift, half a kick. Second order.
    Leapfrog,
    /// A full kick, then a drift. First order.
    Euler,
}

/// The type that the bodies are held in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Single precision.
    F32,
    /// Double precision.
    F64,
}

/// A word that names none of a setting's choices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownName {
    expected: String,
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected one of {}", self.expected)
    }
}

impl Error for UnknownName {}

/// The choice that is displayed as `name`.
pub(crate) fn find_by_name<T: Copy + fmt::Display>(
    choices: &[T],
    name: &str,
) -> Result<T, UnknownName> {
    let names: Vec<String> = choices.iter().map(T::to_string).collect();
    match names.iter().position(|it| it.eq_ignore_ascii_case(name)) {
        Some(index) => Ok(choices[index]),
        None => Err(UnknownName {
            expected: names.join(", "),
        }),
    }
}

impl fmt::Display for Integrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Leapfrog => "leapfrog",
            Self::Euler => "euler",
        })
    }
}

impl FromStr for Integrator {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&[Self::Leapfrog, Self::Euler], name)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

impl FromStr for Precision {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&[Self::F32, Self::F64], name)
    }
}
