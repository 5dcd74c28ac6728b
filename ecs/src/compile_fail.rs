//! Programs that must not compile, each beside a twin that must. The two differ in one line, so
//! the first cannot fail for a reason of its own. Nightly rustdoc also checks the error codes.

/// Makes two doctests, with `$bad` or `$good` between the lines `$before` and `$after`.
macro_rules! twins {
    ($name:ident, $code:literal, $before:literal, bad: $bad:literal, good: $good:literal, $after:literal) => {
        #[doc = concat!("```compile_fail,", $code, "\n", twins!($before, $bad, $after))]
        #[doc = concat!("```\n", twins!($before, $good, $after))]
        mod $name {}
    };
    ($before:literal, $line:literal, $after:literal) => {
        concat!(
            "use ecs::*; let mut world = World::new(); let e = world.spawn((1_u32, 1_u8));\n",
            $before,
            "\n",
            $line,
            "\n",
            $after,
            "\n```"
        )
    };
}

twins!(reference_outlives_despawn, "E0502",
    "let value = world.get::<u32>(e).unwrap();",
    bad: "",
    good: "let value = &value.clone();",
    "world.despawn(e).unwrap(); assert_eq!(*value, 1);");

twins!(item_outlives_flip, "E0502",
    "let value = world.read::<&'static u32>().get(e).unwrap();",
    bad: "",
    good: "let value = &value.clone();",
    "world.flip::<u32>(); assert_eq!(*value, 1);");

twins!(list_outlives_spawn, "E0502",
    "",
    bad: "for _ in world.entities_with::<u32>() {",
    good: "for _ in world.entities_with::<u32>().to_vec() {",
    "world.spawn((2_u32,)); }");

twins!(two_items_from_one_view, "E0499",
    "let mut view = world.query::<&mut u32>(); let a = view.iter().next().unwrap();",
    bad: "*view.get_mut(e).unwrap() = 2; *a = 3;",
    good: "*a = 3; *view.get_mut(e).unwrap() = 2;",
    "");

twins!(chunk_outlives_next_loop, "E0499",
    "let mut view = world.query::<&mut u32>(); let (_, a) = view.chunks().next().unwrap();",
    bad: "view.par_for_each(1, |n| *n = 2); a[0] = 3;",
    good: "a[0] = 3; view.par_for_each(1, |n| *n = 2);",
    "");

twins!(write_through_shared_world, "E0277",
    "",
    bad: "let _ = world.read::<(&u8, Option<&mut u32>)>();",
    good: "let _ = world.read::<(&u8, Option<&u32>)>();",
    "");

twins!(shared_get_on_writing_view, "E0277",
    "let mut view = world.query::<&mut u32>();",
    bad: "let _ = view.get(e);",
    good: "let _ = view.get_mut(e);",
    "");

twins!(copy_of_writing_view, "E0382",
    "",
    bad: "let view = world.query::<&mut u32>();",
    good: "let view = world.query::<&u32>();",
    "let _ = (view, view);");

twins!(parallel_write_to_other_entity, "E0596",
    "let (mut a, mut b) = world.split::<(&mut u32, &mut u8)>();",
    bad: "a.par_for_each(1, |_| *b.get_mut(e).unwrap() += 1);",
    good: "a.iter().for_each(|_| *b.get_mut(e).unwrap() += 1);",
    "");

twins!(parallel_write_to_local, "E0596",
    "let mut sum = 0;",
    bad: "world.read::<&u32>().par_for_each(1, |n| sum += n);",
    good: "world.read::<&u32>().iter().for_each(|n| sum += n);",
    "");

twins!(parallel_use_of_shared_commands, "E0596",
    "let mut commands = Commands::new(); let mut view = world.read::<Entity>();",
    bad: "view.par_for_each(1, |e| commands.despawn(e));",
    good: "view.par_record(1, &mut commands, |e, commands| commands.despawn(e));",
    "");

twins!(component_that_is_not_sync, "E0277",
    "",
    bad: "world.spawn((std::cell::Cell::new(1),));",
    good: "world.spawn((std::sync::Mutex::new(1),));",
    "");

twins!(view_changes_its_component_to_a_supertype, "E0308",
    "type Any = for<'a> fn(&'a u8); type Static = fn(&'static u8);",
    bad: "fn f<'w>(view: View<'w, &'static Any>) -> View<'w, &'static Static> { view }",
    good: "fn f<'w>(view: View<'static, &'static Any>) -> View<'w, &'static Any> { view }",
    "");

twins!(system_keeps_an_item, "E0521",
    "let mut kept: Vec<&u32> = Vec::new();",
    bad: "Schedule::new().add_system(move |view: View<&u32>| kept.extend(view));",
    good: "Schedule::new().add_system(move |view: View<&u32>| kept.extend(view.into_iter().map(|_| &0)));",
    "");

twins!(system_asks_for_a_static_view, "E0277",
    "",
    bad: "fn system(_: View<'static, &'static u32>) {}",
    good: "fn system(_: View<'_, &'static u32>) {}",
    "Schedule::new().add_system(system);");

twins!(system_asks_for_a_static_resource, "E0277",
    "",
    bad: "fn system(_: ResMut<'static, u32>) {}",
    good: "fn system(_: ResMut<'_, u32>) {}",
    "Schedule::new().add_system(system);");

twins!(system_writes_a_shared_resource, "E0594",
    "",
    bad: "fn system(mut n: Res<u32>) { *n = 1; }",
    good: "fn system(mut n: ResMut<u32>) { *n = 1; }",
    "Schedule::new().add_system(system);");

twins!(foreign_read_only_query, "E0277",
    "struct Mine; trait Other {}",
    bad: "impl ReadOnlyQuery for &mut Mine {}",
    good: "impl Other for &mut Mine {}",
    "");

twins!(condition_that_writes, "E0277",
    "use ecs::prelude::ConfigureSystem; fn system() {}",
    bad: "fn condition(_: (View<Mut<u32>>,)) -> bool { true }",
    good: "fn condition(_: (View<&u32>,)) -> bool { true }",
    "let _ = system.run_if(condition);");

twins!(tracked_write_through_shared_world, "E0277",
    "",
    bad: "let _ = world.read::<Mut<u32>>();",
    good: "let _ = world.query::<Mut<u32>>();",
    "");

twins!(parallel_items_outlive_next_loop, "E0499",
    "use scheduler::prelude::*; let mut view = world.query::<&mut u32>();",
    bad: "let mut all: Vec<&mut u32> = view.par_iter().collect();",
    good: "let mut all: Vec<u32> = view.par_iter().map(|n| *n).collect();",
    "view.iter().for_each(|n| *n = 2); all.pop();");

twins!(copy_of_parallel_iterator, "E0599",
    "let mut view = world.query::<&mut u32>();",
    bad: "let _ = view.par_iter().clone();",
    good: "let _ = view.par_iter();",
    "");

twins!(parameter_outlives_its_run, "E0521",
    "let mut kept = Vec::new(); let mut state = SystemState::<Changed<u32>>::new();",
    bad: "state.run(&mut world, |mut it| kept.push(it.iter().next().unwrap().1));",
    good: "state.run(&mut world, |mut it| kept.push(*it.iter().next().unwrap().1));",
    "");

twins!(state_changes_its_parameter_to_a_supertype, "E0308",
    "type Any = for<'a> fn(&'a u8); type Static = fn(&'static u8); type S<T> = SystemState<Local<'static, Option<T>>>;",
    bad: "fn f(state: S<Any>) -> S<Static> { state }",
    good: "fn f(state: S<Any>) -> S<Any> { state }",
    "");

twins!(split_resource_outlives_its_removal, "E0499",
    "world.add_resource(1_u32); let (mut n,) = world.split::<(ResMut<u32>,)>();",
    bad: "world.remove_resource::<u32>(); *n = 2;",
    good: "*n = 2; world.remove_resource::<u32>();",
    "");

twins!(hook_keeps_its_value, "E0521",
    "let kept = std::sync::Mutex::new(Vec::<&'static u32>::new());",
    bad: "world.on_add::<u32>(move |_, n, _| kept.lock().unwrap().push(n));",
    good: "world.on_add::<u32>(move |_, _, _| kept.lock().unwrap().push(&0));",
    "");

twins!(changed_items_that_write_overlap, "E0499",
    "let mut state = SystemState::<Changed<u32, Borrow>>::new();",
    bad: "type Borrow = &'static mut u32;",
    good: "type Borrow = &'static u32;",
    "state.run(&mut world, |mut it| drop((it.iter().next(), it.iter().next())));");

twins!(changed_items_of_a_derived_query_overlap, "E0499",
    "let mut state = SystemState::<Changed<u32, (Entity, Option<Own>)>>::new();",
    bad: "#[derive(Query)] struct Own<'a>(Entity, Mut<'a, u32>);",
    good: "#[derive(Query)] struct Own<'a>(Entity, &'a u32);",
    "state.run(&mut world, |mut it| drop((it.iter().next(), it.iter().next())));");

twins!(derived_query_writes_through_shared_world, "E0277",
    "",
    bad: "#[derive(Query)] struct Own<'a>(&'a u8, &'a mut u32);",
    good: "#[derive(Query)] struct Own<'a>(&'a u8, &'a u32);",
    "let _ = world.read::<Own>();");

twins!(derived_bundle_with_a_destructor, "E0119",
    "#[derive(Bundle)] struct Named(u32);",
    bad: "impl Drop for Named { fn drop(&mut self) {} }",
    good: "",
    "");

twins!(observer_keeps_its_event, "E0521",
    "let mut kept: Vec<On<u8>> = Vec::new();",
    bad: "world.observe(move |on: On<u8>| kept.push(on));",
    good: "world.observe(move |_: On<u8>| kept.clear());",
    "");

twins!(observer_keeps_an_item, "E0521",
    "let mut kept: Vec<&u32> = Vec::new();",
    bad: "world.observe(move |_: On<u8>, view: View<&u32>| kept.extend(view));",
    good: "world.observe(move |_: On<u8>, view: View<&u32>| kept.extend(view.into_iter().map(|_| &0)));",
    "");

twins!(sparse_value_outlives_despawn, "E0502",
    "let value = world.sparse::<u32>().get(e);",
    bad: "",
    good: "let value = value.copied();",
    "world.despawn(e).unwrap(); assert!(value.is_none());");

twins!(derived_query_asks_for_a_static_item, "",
    "",
    bad: "#[derive(Query)] struct Own<'a>(&'a u8, &'static mut u32);",
    good: "#[derive(Query)] struct Own<'a>(&'a u8, &'a mut u32);",
    "");

twins!(derived_parameter_asks_for_a_static_resource, "E0521",
    "",
    bad: "#[derive(SystemParam)] struct Own<'a>(Res<'a, u8>, ResMut<'static, u32>);",
    good: "#[derive(SystemParam)] struct Own<'a>(Res<'a, u8>, ResMut<'a, u32>);",
    "");
