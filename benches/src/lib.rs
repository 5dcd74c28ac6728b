//! Workloads that are timed beside their peers.
