//! The libraries that we are compared with.

/// Their crates' names. The name of a peer's side starts with one of these.
pub const PEERS: [&str; 10] = [
    "rayon",
    "forte",
    "fork_union",
    "paralight",
    "orx-parallel",
    "chili",
    "hecs",
    "bevy_ecs",
    "shipyard",
    "particular",
];

/// Whether the side of this name is another library's, and not plain code or a variant of ours.
#[must_use]
pub fn is_peer(name: &str) -> bool {
    PEERS.iter().any(|peer| name.starts_with(peer))
}
