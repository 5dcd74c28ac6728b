//! A criterion group for each row, with a benchmark for each side.

use std::{sync::Once, time::Duration};

use benches::{Plan, sections, sweep};
use criterion::{Criterion, SamplingMode, Throughput};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let all = sections(1).into_iter().chain(sweep());
    for row in all.flat_map(|section| section.rows) {
        let mut group = criterion.benchmark_group(&row.id);
        group.sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(row.items as u64));
        let checked = Once::new();
        for side in &row.sides {
            group.bench_function(side.to_string(), |bencher| {
                checked.call_once(|| row.check().unwrap_or_else(|error| panic!("{error}")));
                bencher.iter_custom(|runs| side.sample(Plan { runs, ..row.plan }).0);
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
