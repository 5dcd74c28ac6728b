//! The physics of the n-body demo.
