//! Starting and ending pools.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use scheduler::{MAX_THREADS, Pool, PoolBuilder, parallel_for, parallel_map, thread_count};

use crate::support::{alone, fail, failure, singles, watchdog};

/// Each worker keeps a clone of `token` until its thread has ended.
fn holding(token: &Arc<()>) -> PoolBuilder {
    thread_local!(static HELD: RefCell<Option<Arc<()>>> = const { RefCell::new(None) });
    let token = Arc::clone(token);
    Pool::builder()
        .threads(6)
        .on_thread_start(move |_| HELD.set(Some(Arc::clone(&token))))
}

/// A name that no thread can have, for the fourth worker.
fn bad_fourth_name(index: usize) -> String {
    if index == 4 {
        "\0".into()
    } else {
        "fine".into()
    }
}

#[test]
fn dropping_a_pool_joins_its_threads() {
    let token = Arc::new(());
    let pool = holding(&token).build().unwrap();
    assert_eq!(Arc::strong_count(&token), 1 + 5);
    watchdog(|| drop(pool));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_thread_that_cannot_start_is_an_error_and_leaves_nothing() {
    watchdog(|| {
        let token = Arc::new(());
        let error = holding(&token)
            .thread_name(bad_fourth_name)
            .build()
            .unwrap_err();
        assert!(error.to_string().contains("NUL"));
        assert!(holding(&token).stack_size(usize::MAX / 2).build().is_err());
        assert_eq!(Arc::strong_count(&token), 1);

        let builder = Pool::builder()
            .threads(4)
            .on_thread_start(|index| _ = (index == 2).then(|| fail(0)));
        assert_eq!(
            builder.build().unwrap_err().to_string(),
            "the start hook of worker 2 panicked"
        );
    });
}

#[test]
fn impossible_sizes_are_refused() {
    for threads in [0, MAX_THREADS + 1, usize::MAX] {
        assert_eq!(
            Pool::new(threads).unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }
}

#[test]
fn one_thread_means_no_worker() {
    let token = Arc::new(());
    let pool = holding(&token).threads(1).build().unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
    let ids = pool.install(|| parallel_map(|_| thread::current().id(), singles(100)));
    assert!(ids.iter().all(|id| *id == thread::current().id()));
}

#[test]
fn workers_get_their_names_and_hooks() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let hook = move |index| {
        parallel_for(|_| {}, singles(10));
        log.lock()
            .unwrap()
            .push(format!("{index} {}", thread::current().name().unwrap()));
    };
    let builder = Pool::builder()
        .threads(3)
        .thread_name(|index| format!("w{index}"))
        .on_thread_start(hook);
    let _pool = watchdog(|| builder.build().unwrap());
    assert_eq!(*seen.lock().unwrap(), ["1 w1", "2 w2"]);
}

#[test]
fn start_hooks_may_wait_for_each_other() {
    let all = Barrier::new(39);
    let builder = Pool::builder()
        .threads(40)
        .on_thread_start(move |_| _ = all.wait());
    assert_eq!(watchdog(|| builder.build().unwrap()).thread_count(), 40);

    let all = Barrier::new(3);
    let hook = move |index| _ = (all.wait(), (index == 2).then(|| fail(0)));
    let builder = Pool::builder().threads(4).on_thread_start(hook);
    let error = watchdog(|| builder.build().unwrap_err());
    assert_eq!(error.to_string(), "the start hook of worker 2 panicked");
}

/// Whether `check` holds in a forked child.
#[cfg(target_os = "linux")]
fn holds_in_a_child(check: impl FnOnce() -> bool) -> bool {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: *mut i32, options: i32) -> i32;
        safe fn alarm(seconds: u32) -> u32;
        safe fn _exit(status: i32) -> !;
    }
    // SAFETY: the child uses only the allocator, which survives a fork, and pools.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(60);
        let holds = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
        _exit(i32::from(holds.ok() != Some(true)));
    }
    let mut status = -1;
    // SAFETY: the status is a valid place to write to.
    assert_eq!(unsafe { waitpid(child, &raw mut status, 0) }, child);
    status == 0
}

#[cfg(target_os = "linux")]
#[test]
fn a_spawn_notices_a_fork_in_an_older_fork_handler_and_in_a_grandchild() {
    use std::sync::LazyLock;

    use crate::support::Counter;

    type Handler = Option<extern "C" fn()>;
    unsafe extern "C" {
        fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> i32;
    }
    static RUNS: LazyLock<Counter> = LazyLock::new(Counter::default);
    extern "C" fn in_child() {
        scheduler::spawn(|| RUNS.add(1));
    }
    alone(&[("SCHEDULER_THREADS", "2")], || {
        // SAFETY: the handler uses only the allocator and the pool.
        assert_eq!(unsafe { pthread_atfork(None, None, Some(in_child)) }, 0);
        (0..3).for_each(|_| assert_eq!(scheduler::spawn(|| RUNS.get()).join(), 0));
        let in_grandchild = || RUNS.get() == 2;
        assert!(holds_in_a_child(
            || RUNS.get() == 1 && holds_in_a_child(in_grandchild)
        ));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_forked_child_can_use_and_drop_a_pool() {
    let work = || {
        parallel_for(|_| {}, singles(50));
        scheduler::scope(|scope| (0..100).for_each(|_| scope.spawn(|_| {})));
        let tasks = [scheduler::spawn(|| ()), scheduler::spawn_background(|| ())];
        crate::support::wait_until(|| tasks.iter().all(scheduler::Task::is_finished));
        parallel_map(|index| index, 0..100)
            .into_iter()
            .sum::<usize>()
    };
    alone(&[], || {
        for round in 0..20 {
            // The workers are parked, searching or about to park when the child is made.
            let pool = Pool::new(4).unwrap();
            pool.install(work);
            thread::sleep(std::time::Duration::from_micros(round * round));
            let mut pool = Some(pool);
            assert!(holds_in_a_child(
                || pool.take().unwrap().install(work) == 4950
            ));
            assert_eq!(pool.unwrap().install(work), 4950);
        }
    });
}

#[test]
fn install_nests_and_is_undone_by_a_panic() {
    let (outer, inner) = (Pool::new(3).unwrap(), Pool::new(5).unwrap());
    outer.install(|| {
        assert_eq!(failure(|| inner.install(|| fail(thread_count()))), 5);
        assert_eq!(parallel_map(|_| thread_count(), singles(50)), [3; 50]);
    });
}

#[test]
fn the_global_pool_has_a_thread_per_core_and_is_set_up_once() {
    alone(&[], || {
        assert_eq!(
            thread_count(),
            thread::available_parallelism()
                .unwrap()
                .get()
                .min(num_cpus::get())
        );
        assert_eq!(
            Pool::builder().build_global().unwrap_err().kind(),
            ErrorKind::AlreadyExists
        );
    });
}

#[test]
fn the_environment_sizes_the_global_pool() {
    alone(&[("SCHEDULER_THREADS", "7")], || {
        assert_eq!(thread_count(), 7)
    });
}

#[test]
fn a_bad_size_in_the_environment_is_named() {
    let errors = alone(&[("SCHEDULER_THREADS", "many")], || {
        assert_eq!(
            Pool::builder().build_global().unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
        assert_eq!(parallel_map(|index| index, 0..3), [0, 1, 2]);
    });
    assert!(errors.is_none_or(|errors| errors.contains("SCHEDULER_THREADS is \"many\"")));
}

#[test]
fn the_global_pool_carries_on_with_fewer_threads() {
    alone(&[], || {
        Pool::builder()
            .threads(8)
            .thread_name(bad_fourth_name)
            .build_global()
            .unwrap();
        assert_eq!(parallel_map(|_| thread_count(), singles(20)), [4; 20]);
    });
}
