//! A program that ends on two cores ends on the default pool of one. A pinned thread is not such a machine.

#![cfg(target_os = "linux")]

use std::sync::{Barrier, mpsc};
use std::thread::available_parallelism;

use scheduler::{
    GraphBuilder, Pool, Task, join, parallel_for, parallel_reduce, scope, spawn, spawn_background,
    thread_count,
};

use crate::resources::wait_until_the_others_rest;
use crate::support::{alone, singles, wait_until};

type Mask = [u64; 16];

unsafe extern "C" {
    safe fn sched_getcpu() -> i32;
    fn sched_getaffinity(thread: i32, bytes: usize, mask: &mut Mask) -> i32;
    fn sched_setaffinity(thread: i32, bytes: usize, mask: &Mask) -> i32;
}

fn pin_this_thread() {
    let (cpu, mut mask) = (usize::try_from(sched_getcpu()).unwrap(), Mask::default());
    mask[cpu / 64] = 1 << (cpu % 64);
    // SAFETY: the mask has that many bytes.
    assert_eq!(unsafe { sched_setaffinity(0, size_of::<Mask>(), &mask) }, 0);
}

fn cpus_of_this_thread() -> Mask {
    let mut mask = Mask::default();
    // SAFETY: the mask has that many bytes.
    let status = unsafe { sched_getaffinity(0, size_of::<Mask>(), &mut mask) };
    assert_eq!(status, 0);
    mask
}

/// Runs `body` in a process of its own, which may use one CPU.
fn on_one_core(variables: &[(&str, &str)], body: impl FnOnce()) {
    pin_this_thread();
    alone(variables, body);
}

#[test]
fn a_pinned_caller_passes_its_pinning_on_to_no_thread_of_the_pool() {
    alone(&[], || {
        let (all, cores) = (
            cpus_of_this_thread(),
            available_parallelism().unwrap().get(),
        );
        pin_this_thread();
        let pinned = cpus_of_this_thread();
        assert_eq!(thread_count(), cores);
        let tasks = [
            spawn(cpus_of_this_thread),
            spawn_background(cpus_of_this_thread),
        ];
        wait_until(|| tasks.iter().all(Task::is_finished));
        assert_eq!(tasks.map(Task::join), [all, all]);
        assert_eq!(cpus_of_this_thread(), pinned);
    });
}

fn calls_that_need_two_threads() {
    assert_eq!(thread_count(), 1);
    let (sender, answers) = mpsc::channel();
    let sender = &sender;
    scope(|scope| {
        for question in 0..100 {
            scope.spawn(move |_| sender.send(question * 2).unwrap());
            assert_eq!(answers.recv(), Ok(question * 2));
        }
    });
    let both = Barrier::new(2);
    let meet = || _ = both.wait();
    join(meet, meet);
    let tasks = [spawn(|| 1), spawn_background(|| 2)];
    wait_until(|| tasks.iter().all(Task::is_finished));
    parallel_for(|_| meet(), singles(2));
    parallel_for(|_| meet(), 0..2);
    assert_eq!(parallel_reduce(|_| meet(), |(), ()| (), 0..2), Some(()));
    let mut builder = GraphBuilder::new();
    (0..2).for_each(|_| _ = builder.add_task("meet", |()| meet()));
    builder.build().unwrap().run(&());
}

#[test]
fn the_global_pool_has_a_worker_on_standby_that_rests() {
    on_one_core(&[], || {
        calls_that_need_two_threads();
        wait_until_the_others_rest(1);
        calls_that_need_two_threads();
    });
}

#[test]
fn so_has_a_pool_of_the_default_size() {
    on_one_core(&[], || {
        Pool::builder()
            .thread_name(|_| panic!("named"))
            .on_thread_start(|_| panic!("hooked"))
            .build()
            .unwrap()
            .install(calls_that_need_two_threads)
    });
}

#[test]
fn a_chosen_size_of_one_starts_no_thread() {
    on_one_core(&[("SCHEDULER_THREADS", "1")], || {
        let builder = || Pool::builder().thread_name(|_| panic!("a thread is being started"));
        builder().build_global().unwrap();
        assert_eq!(builder().threads(1).build().unwrap().thread_count(), 1);
    });
}
