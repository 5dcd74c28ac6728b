//! Runs one program on the global pool of whichever rayon-core this is built on.
//!
//! It prints three lines: the result, the order of the pool's `Work`, and whether a thread had to wait
//! for a channel, lock or barrier. A panic, a hang or a broken promise is a failure.

use std::process::{self, ExitCode};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Barrier, Condvar, Mutex, OnceLock};
use std::time::Duration;
use std::{env, panic, thread};

use rayon_core::{BroadcastContext, ThreadPool, ThreadPoolBuilder};
use scheduler::ParallelRange;

use crate::observer::{IS_CALLER, Observer, Pool, scheduler_call};
use crate::program::{Block, Op, OpId, Order, Program, RESOURCES};
use crate::random::{Random, mix};

/// A program takes milliseconds. This many seconds make a hang, unless `DIFFERENCE_PATIENCE` is set.
const PATIENCE: u64 = 20;

pub fn run(program: Program, jitter_seed: u64) -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::exit(1);
    }));
    let run: &'static Run = Box::leak(Box::new(Run {
        observer: Observer::new(program.threads, !program.calls_scheduler()),
        counts: program.ops.iter().map(|_| Counts::default()).collect(),
        program,
        jitter_seed,
        shared: Shared::default(),
    }));
    if jitter_seed % 2 == 1 {
        // Starts the pool and lets it fall asleep. Otherwise the program's first call starts it.
        _ = rayon_core::current_num_threads();
        thread::sleep(Duration::from_millis(2));
    }
    run.begin_detached(run.program.callers.len());
    for &caller in &run.program.callers {
        thread::spawn(move || {
            IS_CALLER.set(true);
            run.end_detached(run.block(caller, Pool::Global, Scope::None));
        });
    }
    if !run.ends_in_time() {
        let ids = (0..run.counts.len())
            .filter(|&id| run.counts[id].begun.load(SeqCst) > run.counts[id].ended.load(SeqCst));
        eprintln!("it hangs, in operations {:?}", Vec::from_iter(ids));
        return ExitCode::FAILURE;
    }
    let broken = run.observer.broken_promises();
    if !broken.is_empty() {
        eprintln!("it breaks the promises {broken:?}");
        return ExitCode::FAILURE;
    }
    let counts = Vec::from_iter(run.counts.iter().map(|it| it.ended.load(SeqCst)));
    println!(
        "result {:x}, runs of each operation {counts:?}",
        run.shared.total.load(SeqCst)
    );
    println!("{:?}", run.shared.order.lock().unwrap());
    println!("{}", run.shared.blocked.load(SeqCst));
    ExitCode::SUCCESS
}

/// The innermost scope.
#[derive(Clone, Copy)]
enum Scope<'a> {
    None,
    Lifo(&'a rayon_core::Scope<'static>),
    Fifo(&'a rayon_core::ScopeFifo<'static>),
    Scheduler(&'a scheduler::Scope<'static>),
}

/// How often an operation has run.
#[derive(Default)]
struct Counts {
    begun: AtomicU64,
    ended: AtomicU64,
}

/// What the program's threads have in common.
#[derive(Default)]
struct Shared {
    channels: [(Mutex<Vec<u64>>, Condvar); RESOURCES],
    locks: [Mutex<()>; RESOURCES],
    barriers: [OnceLock<Barrier>; RESOURCES],
    second_pool: OnceLock<ThreadPool>,
    /// Callers and detached tasks that have not ended.
    unfinished: AtomicUsize,
    /// The sum of all messages, and of the values of all blocks that return to no call.
    total: AtomicU64,
    order: Mutex<Vec<OpId>>,
    blocked: AtomicBool,
}

struct Run {
    program: Program,
    jitter_seed: u64,
    observer: Observer,
    counts: Vec<Counts>,
    shared: Shared,
}

impl Run {
    /// Counts short sleeps rather than reading the clock, so that a stalled machine makes no hang.
    fn ends_in_time(&self) -> bool {
        let seconds =
            env::var("DIFFERENCE_PATIENCE").map_or(PATIENCE, |it| it.parse().expect("seconds"));
        (0..seconds * 1000).any(|_| {
            thread::sleep(Duration::from_millis(1));
            self.shared.unfinished.load(SeqCst) == 0
        })
    }

    /// Returns a hash of the values of its operations, which is the same in every schedule.
    fn block(&'static self, block: Block, pool: Pool, scope: Scope<'_>) -> u64 {
        let mut guards = [const { None }; RESOURCES];
        let mut value = 0;
        for id in block.ids() {
            let counts = &self.counts[usize::from(id)];
            self.jitter(id, counts.begun.fetch_add(1, SeqCst));
            match self.program.op(id) {
                Op::Lock(lock) => {
                    let mutex = &self.shared.locks[lock];
                    guards[lock] = Some(mutex.try_lock().unwrap_or_else(|_| {
                        self.shared.blocked.store(true, SeqCst);
                        mutex.lock().unwrap()
                    }));
                }
                Op::Unlock(lock) => drop(guards[lock].take()),
                _ => value = mix(value, self.op(id, pool, scope)),
            }
            counts.ended.fetch_add(1, SeqCst);
        }
        value
    }

    fn op(&'static self, id: OpId, pool: Pool, scope: Scope<'_>) -> u64 {
        let shared = &self.shared;
        let task = move |body| self.task(body, pool, Scope::None);
        let plain = move |body| self.block(body, pool, Scope::None);
        match self.program.op(id) {
            // The operations that have a value.
            Op::Join(a, b) => {
                let (a, b) = rayon_core::join(|| task(a), || task(b));
                return mix(a, b);
            }
            Op::Scope(Order::Lifo, body) => {
                return rayon_core::scope(|it| self.task(body, pool, Scope::Lifo(it)));
            }
            Op::Scope(Order::Fifo, body) => {
                return rayon_core::scope_fifo(|it| self.task(body, pool, Scope::Fifo(it)));
            }
            Op::InPlaceScope(Order::Lifo, body) => {
                return rayon_core::in_place_scope(|it| self.block(body, pool, Scope::Lifo(it)));
            }
            Op::InPlaceScope(Order::Fifo, body) => {
                return rayon_core::in_place_scope_fifo(|it| {
                    self.block(body, pool, Scope::Fifo(it))
                });
            }
            Op::Broadcast(body) => {
                let parts = rayon_core::broadcast(|part| self.part(body, pool, Scope::None, part));
                return parts.into_iter().fold(0, mix);
            }
            Op::Install(body) => {
                let build = || {
                    ThreadPoolBuilder::new()
                        .num_threads(self.program.threads)
                        .build()
                        .unwrap()
                };
                return shared
                    .second_pool
                    .get_or_init(build)
                    .install(|| self.task(body, Pool::Second, Scope::None));
            }
            Op::SchedulerJoin(a, b) => {
                let (a, b) = scheduler_call(|| scheduler::join(|| plain(a), || plain(b)));
                return mix(a, b);
            }
            Op::SchedulerScope(body) => {
                return scheduler_call(|| {
                    scheduler::scope(|it| self.block(body, pool, Scope::Scheduler(it)))
                });
            }

            Op::Work if IS_CALLER.get() => {}
            Op::Work => shared.order.lock().unwrap().push(id),
            Op::Send { channel, messages } => {
                let (queue, arrived) = &shared.channels[channel];
                queue
                    .lock()
                    .unwrap()
                    .extend((0..messages).map(|it| mix(id.into(), it as u64)));
                arrived.notify_all();
            }
            Op::Receive(channel) => {
                let (queue, arrived) = &shared.channels[channel];
                let queue = queue.lock().unwrap();
                shared.blocked.fetch_or(queue.is_empty(), SeqCst);
                self.add(
                    arrived
                        .wait_while(queue, |it| it.is_empty())
                        .unwrap()
                        .remove(0),
                );
            }
            Op::Lock(_) | Op::Unlock(_) => unreachable!("the block holds the guard"),
            Op::Barrier { barrier, parties } => {
                shared.blocked.fetch_or(parties > 1, SeqCst);
                shared.barriers[barrier]
                    .get_or_init(|| Barrier::new(parties))
                    .wait();
            }
            Op::ScopeSpawn(body) => match scope {
                Scope::Lifo(it) => {
                    it.spawn(move |it| self.add(self.task(body, pool, Scope::Lifo(it))))
                }
                Scope::Fifo(it) => {
                    it.spawn_fifo(move |it| self.add(self.task(body, pool, Scope::Fifo(it))))
                }
                Scope::Scheduler(it) => {
                    it.spawn(move |it| self.add(self.block(body, pool, Scope::Scheduler(it))))
                }
                Scope::None => unreachable!("it is in a scope"),
            },
            Op::ScopeBroadcast(body) => match scope {
                Scope::Lifo(it) => it.spawn_broadcast(move |it, part| {
                    self.add(self.part(body, pool, Scope::Lifo(it), part))
                }),
                Scope::Fifo(it) => it.spawn_broadcast(move |it, part| {
                    self.add(self.part(body, pool, Scope::Fifo(it), part))
                }),
                _ => unreachable!("it is in a scope of rayon's"),
            },
            Op::Spawn(order, body) => {
                self.begin_detached(1);
                let job = move || self.end_detached(task(body));
                match order {
                    Order::Lifo => rayon_core::spawn(job),
                    Order::Fifo => rayon_core::spawn_fifo(job),
                }
            }
            Op::SpawnBroadcast(body) => {
                self.begin_detached(self.program.threads);
                rayon_core::spawn_broadcast(move |part| {
                    self.end_detached(self.part(body, pool, Scope::None, part))
                });
            }
            Op::YieldNow => _ = rayon_core::yield_now(),
            Op::YieldLocal => _ = rayon_core::yield_local(),
            Op::AskIndex => {
                if rayon_core::current_thread_index().is_some() {
                    self.observer.task(pool, || self.jitter(id, 0));
                }
            }
            Op::SchedulerFor(chunks, body) => scheduler_call(|| {
                let range = ParallelRange::new(0, chunks, 1);
                scheduler::parallel_for(
                    |chunk| chunk.for_each(|it| self.add(mix(plain(body), it as u64))),
                    range,
                );
            }),
            Op::SchedulerSpawn(body) => {
                self.begin_detached(1);
                drop(scheduler::spawn(move || self.end_detached(plain(body))));
            }
        }
        u64::from(id) + 1
    }

    /// Runs a block that rayon has to put on a thread of its pool.
    fn task(&'static self, body: Block, pool: Pool, scope: Scope<'_>) -> u64 {
        self.observer.task(pool, || self.block(body, pool, scope))
    }

    fn part(
        &'static self,
        body: Block,
        pool: Pool,
        scope: Scope<'_>,
        part: BroadcastContext<'_>,
    ) -> u64 {
        self.observer.task(pool, || {
            self.observer.broadcast_part(pool, part.index());
            mix(self.block(body, pool, scope), part.index() as u64)
        })
    }

    fn add(&self, value: u64) {
        self.shared.total.fetch_add(value, SeqCst);
    }

    fn begin_detached(&self, tasks: usize) {
        self.shared.unfinished.fetch_add(tasks, SeqCst);
    }

    fn end_detached(&self, value: u64) {
        self.add(value);
        self.shared.unfinished.fetch_sub(1, SeqCst);
    }

    /// Delays some operations, a few for so long that idle threads fall asleep.
    fn jitter(&self, id: OpId, count: u64) {
        let mut random = Random(mix(mix(self.jitter_seed, id.into()), count));
        match random.below(16) {
            0 => thread::sleep(Duration::from_millis(2)),
            1..4 => thread::sleep(Duration::from_micros(random.below(200) as u64)),
            4..6 => thread::yield_now(),
            _ => {}
        }
    }
}
