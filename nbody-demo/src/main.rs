//! Brute-force n-body gravity on a work-stealing scheduler and an entity store.
#![deny(unsafe_code)]

mod files;

fn main() {}
