//! The hardware and the versions that were measured.

use std::{env::consts, fs, path::Path, process::Command};

use benches::{PEERS, probes::output_of};
use nbody_demo::Kernel;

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
    let design = microarchitecture(
        field("vendor_id")?,
        family.parse().ok()?,
        model.parse().ok()?,
    );
    let design = design.map(|it| format!("{it}; ")).unwrap_or_default();
    Some(format!("{name} ({design}family {family}, model {model})"))
}

/// The design of a recent x86 core. A virtual machine often gives no more of a name than "AMD EPYC".
fn microarchitecture(vendor: &str, family: u32, model: u32) -> Option<&'static str> {
    Some(match (vendor, family, model) {
        ("AuthenticAMD", 23, 0x00..=0x2f) => "Zen or Zen+",
        ("AuthenticAMD", 23, 0x30..) => "Zen 2",
        ("AuthenticAMD", 25, 0x00..=0x0f | 0x20..=0x5f) => "Zen 3",
        ("AuthenticAMD", 25, 0x10..=0x1f | 0x60..=0xaf) => "Zen 4",
        ("AuthenticAMD", 26, 0x00..=0x4f | 0x60..=0x7f) => "Zen 5",
        ("GenuineIntel", 6, 0x55) => "Skylake or Cascade Lake",
        ("GenuineIntel", 6, 0x6a | 0x6c) => "Ice Lake",
        ("GenuineIntel", 6, 0x8f) => "Sapphire Rapids",
        ("GenuineIntel", 6, 0xcf) => "Emerald Rapids",
        ("GenuineIntel", 6, 0xad | 0xae) => "Granite Rapids",
        _ => return None,
    })
}

/// The package's name and its version in the lock files.
fn version(name: &str) -> Option<String> {
    [
        "../Cargo.lock",
        "probes/Cargo.lock",
        "probes/forte/Cargo.lock",
    ]
    .iter()
    .find_map(|lock| {
        let lock = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(lock)).ok()?;
        let mut entry = lock
            .lines()
            .skip_while(|line| *line != format!("name = \"{name}\""));
        Some(format!("{name} {}", entry.nth(1)?.split('"').nth(1)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_processor_is_named_only_if_it_is_known() {
        assert_eq!(microarchitecture("AuthenticAMD", 23, 49), Some("Zen 2"));
        assert_eq!(microarchitecture("AuthenticAMD", 26, 2), Some("Zen 5"));
        assert_eq!(microarchitecture("GenuineIntel", 23, 49), None);
    }

    #[test]
    fn every_peer_has_a_locked_version() {
        for peer in PEERS {
            assert!(version(peer).is_some(), "{peer}");
        }
    }
}
