//! Component types of awkward sizes and alignments, whose live values are counted, and the test
//! that they work everywhere.

use std::cell::Cell;
use std::marker::PhantomData;

use ecs::{Commands, Component, Entity, Next, Res, Rollback, Schedule, View, World};

use crate::support::on_threads;

pub(crate) const KINDS: usize = 8;

thread_local!(static LIVE: [Cell<isize>; KINDS] = const { [const { Cell::new(0) }; KINDS] });

/// For each kind, the values that this thread has made and not dropped.
pub(crate) fn live() -> [isize; KINDS] {
    LIVE.with(|live| live.each_ref().map(Cell::get))
}

fn count(kind: usize, change: isize) {
    LIVE.with(|live| live[kind].set(live[kind].get() + change));
}

pub(crate) trait Awkward: Component {
    const KIND: usize;
    fn new(value: u8) -> Self;
    /// Panics unless this is properly aligned and holds `value` throughout.
    fn check(&self, value: u8);
}

macro_rules! awkward {
    ($($kind:literal: $name:ident, size $size:literal, align $align:literal;)*) => {$(
        #[repr(align($align))]
        pub(crate) struct $name([u8; $size]);

        impl Awkward for $name {
            const KIND: usize = $kind;

            fn new(value: u8) -> Self {
                count($kind, 1);
                Self([value; $size])
            }

            fn check(&self, value: u8) {
                assert!(std::ptr::from_ref(self).is_aligned());
                assert!(self.0 == [value; $size], "{} lost its value", stringify!($name));
            }
        }

        impl Clone for $name {
            fn clone(&self) -> Self {
                count($kind, 1);
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                count($kind, -1);
            }
        }
    )*};
}

awkward! {
    0: Nothing, size 0, align 1;
    1: AlignedNothing, size 0, align 256;
    2: Aligned, size 3, align 256;
    3: Large, size 10_001, align 1;
    4: Byte, size 1, align 1;
    5: Triple, size 12, align 4;
}

/// Owns memory, so that a sanitizer sees a double drop or a leak.
pub(crate) struct Boxed(Box<u8>);

impl Awkward for Boxed {
    const KIND: usize = 6;

    fn new(value: u8) -> Self {
        count(Self::KIND, 1);
        Self(Box::new(value))
    }

    fn check(&self, value: u8) {
        assert_eq!(*self.0, value);
    }
}

impl Clone for Boxed {
    fn clone(&self) -> Self {
        Self::new(*self.0)
    }
}

impl Drop for Boxed {
    fn drop(&mut self) {
        count(Self::KIND, -1);
    }
}

/// Its values are counted as `Boxed`.
impl Awkward for Next<Boxed> {
    const KIND: usize = 7;

    fn new(value: u8) -> Self {
        Next(Boxed::new(value))
    }

    fn check(&self, value: u8) {
        self.0.check(value);
    }
}

fn works_everywhere<T: Awkward + Clone>() {
    let mut world = World::new();
    world.reserve::<(u8, T)>(3);
    let entities = world.spawn_batch((0..40).map(|n| (n, T::new(n)))).to_vec();
    world.add_resource(T::new(9));

    let mut commands = Commands::new();
    commands.spawn((50_u8, T::new(50)));
    commands.add(entities[0], Next(T::new(60)));
    commands.add(entities[1], T::new(1));
    commands.remove::<T>(entities[2]);
    commands.despawn(entities[3]);
    commands.add(entities[3], T::new(3));
    assert_eq!(commands.apply(&mut world), 1);
    commands.spawn((T::new(0),));
    drop(commands);

    _ = world.get_mut::<Next<T>>(entities[0]);
    world.flip::<T>();
    world.get::<T>(entities[0]).unwrap().check(60);
    _ = world.query::<&mut Next<T>>().iter();
    world.flip::<T>();
    world.remove::<Next<T>>(entities[0]).unwrap().0.check(60);
    let rollback = Rollback::new().component::<u8>().component::<T>();
    let snapshot = rollback.resource::<T>().take(&world).unwrap();
    for extra in [100, 0, 3] {
        world.clear();
        world.shrink_to_fit();
        world.spawn_batch((0..extra).map(|n| (n, T::new(n))));
        world.spawn((T::new(1), true));
        world.restore(&snapshot).unwrap();
    }
    drop(snapshot);
    world.shrink_to_fit();
    let [a, b] = world
        .get_disjoint_mut::<T, 2>([entities[4], entities[5]])
        .unwrap();
    a.check(4);
    b.check(5);

    fn check_all<T: Awkward>(mut view: View<(Entity, &u8, &mut T)>, resource: Res<T>) {
        resource.check(9);
        assert_eq!(view.len(), 39);
        view.par_for_each(2, |(_, &n, value)| value.check(n));
        view.par_chunks(7, |_, (_, numbers, values)| {
            assert_eq!(numbers.len(), values.len());
            numbers
                .iter()
                .zip(values)
                .for_each(|(&n, value)| value.check(n));
        });
    }
    on_threads(3, || {
        Schedule::new().add_system(check_all::<T>).run(&mut world)
    });
    assert_eq!(live()[T::KIND], 40);
    drop(world);
    assert_eq!(live(), [0; KINDS]);
}

#[test]
fn zero_sized_over_aligned_and_large_components_work_everywhere() {
    works_everywhere::<Nothing>();
    works_everywhere::<AlignedNothing>();
    works_everywhere::<Aligned>();
    works_everywhere::<Large>();
    works_everywhere::<Boxed>();
}

#[test]
fn a_wide_entity_finds_every_component() {
    struct Part<T, const N: u16>(u16, PhantomData<T>);

    fn add_row<T: Component>(world: &mut World, entity: Entity) {
        fn part<T, const N: u16>() -> Part<T, N> {
            Part(N, PhantomData)
        }
        let row = (
            part::<T, 0>(),
            part::<T, 1>(),
            part::<T, 2>(),
            part::<T, 3>(),
            part::<T, 4>(),
        );
        world.add_bundle(entity, row).unwrap();
    }

    fn check_row<T: Component>(world: &World, entity: Entity) {
        fn value<T: Component, const N: u16>(world: &World, entity: Entity) -> Option<u16> {
            world.get::<Part<T, N>>(entity).map(|part| part.0)
        }
        let values = [
            value::<T, 0>,
            value::<T, 1>,
            value::<T, 2>,
            value::<T, 3>,
            value::<T, 4>,
        ];
        assert_eq!(
            values.map(|value| value(world, entity)),
            [0, 1, 2, 3, 4].map(Some)
        );
        assert_eq!(value::<T, 5>(world, entity), None);
    }

    // With 80 columns, some types are all but sure to want the same slot.
    let mut world = World::new();
    let entity = world.spawn(());
    macro_rules! rows {
        ($($row:ty)*) => {
            $(add_row::<$row>(&mut world, entity);)*
            $(check_row::<$row>(&world, entity);)*
        };
    }
    rows!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char);
}

#[test]
fn a_component_of_128_kib_fits_a_stack_of_2_mib() {
    type Huge = [u8; 128 << 10];
    static HUGE: Huge = [7; 128 << 10];
    let steps: [fn(&mut World, &mut Commands, Entity); 7] = [
        |world, _, _| _ = world.spawn((HUGE,)),
        |world, _, entity| assert!(matches!(world.add(entity, HUGE), Ok(None))),
        |world, _, entity| assert!(matches!(world.add(entity, HUGE), Ok(Some(_)))),
        |world, _, entity| assert!(world.remove::<Huge>(entity).is_some()),
        |_, commands, _| commands.spawn((HUGE,)),
        |_, commands, entity| commands.add(entity, HUGE),
        |_, commands, entity| commands.remove::<Huge>(entity),
    ];
    let run = move || {
        let (mut world, mut commands) = (World::new(), Commands::new());
        let entity = world.spawn(());
        for step in steps {
            step(&mut world, &mut commands, entity);
            assert_eq!(commands.apply(&mut world), 0);
        }
        assert!(world.read::<&Huge>().iter().eq([&HUGE; 2]));
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(run).unwrap().join().unwrap();
}

#[test]
fn awkward_components_pass_through_dynamic_bundles() {
    let bundle = |value| {
        let mut bundle = ecs::DynamicBundle::new();
        bundle
            .add(Boxed::new(0))
            .add(Aligned::new(value))
            .add(Nothing::new(value));
        bundle.add(Large::new(value)).add(Boxed::new(value));
        bundle
    };
    let (mut world, mut commands) = (World::new(), Commands::new());
    let entity = world.spawn((Boxed::new(1),));
    commands.spawn_dynamic(bundle(2));
    commands.add_dynamic(entity, bundle(2));
    commands.add_dynamic(Entity::PLACEHOLDER, bundle(3));
    assert_eq!(commands.apply(&mut world), 1);
    let mut view = world.read::<(&Aligned, &Large, &Boxed)>();
    assert_eq!(view.len(), 2);
    view.iter()
        .for_each(|it| _ = (it.0.check(2), it.1.check(2), it.2.check(2)));
    let names = world.entity(entity).unwrap().component_names();
    let names = names.map(|name| name.rsplit(':').next().unwrap());
    assert!(names.eq(["Aligned", "Boxed", "Large", "Nothing"]));
    drop(world);
    assert_eq!(live(), [0; KINDS]);
}

#[test]
fn a_component_of_128_kib_fits_that_stack_on_the_rare_paths_too() {
    struct Huge(#[expect(dead_code, reason = "only its size matters")] [u8; 128 << 10]);
    impl Drop for Huge {
        fn drop(&mut self) {}
    }
    const HUGE: Huge = Huge([7; 128 << 10]);
    const DEAD: Entity = Entity::PLACEHOLDER;
    let steps: [fn(&mut World, &mut Commands, Entity); 13] = [
        |world, _, _| assert!(world.add(DEAD, HUGE).is_err()),
        |world, _, _| assert!(world.add_bundle(DEAD, (HUGE,)).is_err()),
        |_, commands, _| commands.add(DEAD, HUGE),
        |_, _, _| Commands::new().spawn((HUGE,)),
        |world, commands, _| _ = world.spawner().spawn(commands, (HUGE,)),
        |world, _, _| _ = world.spawn_batch((0..2).map(|_| (HUGE,))),
        |world, _, entity| assert!(world.add(entity, HUGE).is_ok()),
        |world, _, entity| assert!(world.add(entity, HUGE).is_ok()),
        |world, _, entity| assert!(world.remove::<Huge>(entity).is_some()),
        |_, commands, entity| commands.add(entity, HUGE),
        |_, commands, entity| commands.remove::<Huge>(entity),
        |_, _, _| _ = ecs::DynamicBundle::new().add(HUGE),
        |world, _, _| world.send(HUGE),
    ];
    let run = move || {
        for hooked in [false, true] {
            let (mut world, mut commands) = (World::new(), Commands::new());
            hooked.then(|| world.on_remove::<Huge>(|_, _, commands| commands.spawn(())));
            let entity = world.spawn(());
            for step in steps {
                step(&mut world, &mut commands, entity);
                commands.apply(&mut world);
            }
            assert_eq!(world.read::<&Huge>().len(), 3);
        }
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    thread.spawn(run).unwrap().join().unwrap();
}
