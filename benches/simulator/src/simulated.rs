//! What the workloads stand on when they run on virtual cores.

use simulated_scheduler as library;
use virtual_cores::{Costs, now, simulate, take_stalls, work, work as rest};

use crate::Workload;

#[path = "workloads.rs"]
mod workloads;

/// The mean time of one run on `cores` virtual cores, in nanoseconds.
pub fn time(workload: Workload, cores: usize, costs: Costs) -> f64 {
    simulate(costs, move || {
        workloads::time(workload, cores, runs(workload), &mut || ())
    })
}

/// Prints the places in the scheduler at which cores wait longest for cache lines.
pub fn profile(workload: Workload, cores: usize, costs: Costs) {
    simulate(costs, move || {
        let (runs, mut stalls) = (runs(workload), Vec::new());
        let time = workloads::time(workload, cores, runs, &mut || stalls = take_stalls());
        let speed_up = workload.total / time;
        println!(
            "{}: {speed_up:.2}x on {cores} simulated cores",
            workload.title
        );
        for (site, stall) in stalls.into_iter().take(8) {
            let share = stall / (time * f64::from(runs) * cores as f64);
            println!("{:5.1}% of all cores' time at {site}", 100.0 * share);
        }
    });
}

fn runs(workload: Workload) -> u32 {
    (2e7 / (workload.total + 10.0 * workload.pause)).clamp(4.0, 512.0) as u32
}
