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
    /// How the forces are summed.
    pub method: Method,
    /// The tree's opening angle: smaller is more accurate, and slower. The direct method ignores it.
    pub theta: f64,
}

impl Settings {
    /// Keeps the median force error within 1e-3, and the 99th percentile within 5e-3.
    pub const DEFAULT_THETA: f64 = 0.75;
    /// What [`Settings::is_valid_theta`] admits, in words for an error message.
    pub const VALID_THETA: &str = "a number above 0 and at most 1";

    /// Beyond 1 the tree's series do not converge, and 0 is the direct method.
    #[must_use]
    pub fn is_valid_theta(theta: f64) -> bool {
        theta > 0.0 && theta <= 1.0
    }
}

/// The settings for bodies that come from a file, before its units and bodies give G and dt.
impl Default for Settings {
    fn default() -> Self {
        Self {
            g: 1.0,
            dt: 0.001,
            softening: 0.0,
            integrator: Integrator::Leapfrog,
            precision: Precision::F64,
            method: Method::Direct,
            theta: Self::DEFAULT_THETA,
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
    /// Three leapfrog steps, the middle one backwards. Fourth order, for three force sums.
    Yoshida,
}

/// How the forces are summed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Over all pairs: exact to rounding, in quadratic time.
    Direct,
    /// Over a tree, in which distant bodies act as groups: approximate, in nearly linear time.
    Tree,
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
            Self::Yoshida => "yoshida",
        })
    }
}

impl FromStr for Integrator {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&[Self::Leapfrog, Self::Euler, Self::Yoshida], name)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Direct => "direct",
            Self::Tree => "tree",
        })
    }
}

impl FromStr for Method {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&[Self::Direct, Self::Tree], name)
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
