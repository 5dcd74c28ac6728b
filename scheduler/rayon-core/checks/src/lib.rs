//! Other people's crates, unchanged, on our rayon-core. rapier is in `benches/probes/rayon-users`,
//! where its results are compared with those on rayon.
#![cfg(test)]

#[expect(dead_code, reason = "it serves the scheduler's tests too")]
#[path = "../../../tests/promises/support.rs"]
mod support;

use std::io::Cursor;

use support::watchdog;

#[test]
fn image_fills_pixels() {
    let pixel = |x: u32, y: u32| image::Rgb([x as u8, y as u8, (x * y) as u8]);
    let parallel = watchdog(|| image::RgbImage::from_par_fn(300, 200, pixel));
    assert!(parallel == image::RgbImage::from_fn(300, 200, pixel));
}

#[test]
fn ndarray_zips_rows() {
    let table = ndarray::Array2::from_shape_fn((200, 300), |(row, column)| row * column);
    let sums = watchdog(|| ndarray::Zip::from(table.rows()).par_map_collect(|row| row.sum()));
    assert_eq!(sums, table.sum_axis(ndarray::Axis(1)));
}

/// exr makes a pool for each file, and blocks on it. So every thread of the global pool may block.
#[test]
fn exr_writes_and_reads_files_side_by_side() {
    use exr::prelude::*;
    use rayon::prelude::*;

    let round_trip = |seed: usize| {
        let pixel = move |at: Vec2<usize>| (at.x() as f32, at.y() as f32, seed as f32, 1.0_f32);
        let channels = SpecificChannels::rgba(pixel);
        let image = Image::from_encoded_channels((64, 96), Encoding::SMALL_LOSSLESS, channels);
        let mut file = Cursor::new(Vec::new());
        image.write().to_buffered(&mut file).unwrap();

        let count_right =
            move |right: &mut usize, at, value| *right += usize::from(value == pixel(at));
        let reader = read().no_deep_data().largest_resolution_level();
        let reader = reader
            .rgba_channels(|_, _| 0, count_right)
            .first_valid_layer();
        let image = reader
            .all_attributes()
            .from_buffered(Cursor::new(file.into_inner()));
        image.unwrap().layer_data.channel_data.pixels
    };
    let right: Vec<usize> = watchdog(|| (0..8).into_par_iter().map(round_trip).collect());
    assert_eq!(right, [64 * 96; 8]);
}

#[test]
fn specs_dispatches_systems() {
    use specs::prelude::*;

    struct Count(usize);
    impl Component for Count {
        type Storage = VecStorage<Self>;
    }
    struct Add;
    impl<'a> System<'a> for Add {
        type SystemData = WriteStorage<'a, Count>;

        fn run(&mut self, mut counts: Self::SystemData) {
            (&mut counts).par_join().for_each(|count| count.0 += 1);
        }
    }
    let mut world = World::new();
    let builder = DispatcherBuilder::new().with(Add, "first", &[]);
    let mut dispatcher = builder.with(Add, "second", &["first"]).build();
    dispatcher.setup(&mut world);
    (0..5000).for_each(|n| _ = world.create_entity().with(Count(n)).build());
    watchdog(|| (0..10).for_each(|_| dispatcher.dispatch(&world)));
    assert!(
        world
            .read_storage::<Count>()
            .join()
            .map(|it| it.0)
            .eq(20..5020)
    );
}

#[test]
fn our_iterators_and_rayons_nest() {
    fn ours(depth: usize) -> usize {
        use scheduler::prelude::*;
        (0..6).into_par_iter().map(|_| theirs(depth)).sum()
    }
    fn theirs(depth: usize) -> usize {
        use rayon::prelude::*;
        assert!(rayon::scope(|_| rayon::current_thread_index()).is_some());
        let inner = |_| depth.checked_sub(1).map_or(1, ours);
        (0..6).into_par_iter().map(inner).sum()
    }
    assert_eq!(
        watchdog(|| (ours(2), theirs(2))),
        (6_usize.pow(6), 6_usize.pow(5))
    );
}
