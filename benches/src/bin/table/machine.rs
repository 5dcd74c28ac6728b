//! The hardware and the versions that were measured.

use std::{env::consts, fs, path::Path, process::Command};

use benches::probes::output_of;
use nbody_demo::Kernel;

const PEERS: [&str; 8] = [
    "rayon",
    "fork_union",
    "paralight",
    "chili",
    "hecs",
    "bevy_ecs",
    "shipyard",
    "particular",
];

pub(crate) fn describe() -> String {
    let processor = processor().unwrap_or_else(|| "An unnamed processor".into());
    let (threads, kernel) = (scheduler::thread_count(), Kernel::fastest().name());
    let (arch, os) = (consts::ARCH, consts::OS);
    let rustc = output_of(Command::new("rustc").arg("--version"));
    let compiled = if cfg!(feature = "peers") {
        &PEERS[..]
    } else {
        &PEERS[..1]
    };
    let peers: Vec<String> = compiled.iter().filter_map(|name| version(name)).collect();
    format!(
        "{processor}, {threads} threads, {arch} {os}, the `{kernel}` kernel. {}.\nPeers: {}.\n",
        rustc.trim(),
        peers.join(", "),
    )
}

fn processor() -> Option<String> {
    if cfg!(target_os = "macos") {
        let name = output_of(Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]));
        return Some(name.trim().to_owned());
    }
    let Ok(info) = fs::read_to_string("/proc/cpuinfo") else {
        return std::env::var("PROCESSOR_IDENTIFIER").ok();
    };
    let field = |name: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields.find(|it| it.0.trim() == name).map(|it| it.1.trim())
    };
    let (name, family, model) = (field("model name")?, field("cpu family")?, field("model")?);
    Some(format!("{name} (family {family}, model {model})"))
}

/// The package's name and its version in the lock files.
fn version(name: &str) -> Option<String> {
    ["../Cargo.lock", "probes/Cargo.lock"]
        .iter()
        .find_map(|lock| {
            let lock = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(lock)).ok()?;
            let mut entry = lock
                .lines()
                .skip_while(|line| *line != format!("name = \"{name}\""));
            Some(format!("{name} {}", entry.nth(1)?.split('"').nth(1)?))
        })
}
