//! Spreads work over threads, and keeps the results and errors in the order of their inputs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::error::{Error, Result};

/// Something that a long job reports while it runs.
pub(crate) enum Event<'a> {
    /// The job has finished `done` of `total` units of work.
    Progress { done: u64, total: u64 },
    /// The job is waiting for another process to release its lock on this folder.
    Waiting(&'a Path),
}

type Watcher = Box<dyn Fn(Event<'_>) + Send + Sync>;

/// The number of threads that a job may use, and the callback that receives its events.
///
/// A pool keeps no threads alive. Each job starts its own threads, and joins them before it returns.
pub(crate) struct Pool {
    threads: usize,
    /// The number of threads that may wait for the disk at the same time.
    disk_threads: usize,
    watcher: Option<Watcher>,
}

/// The number of inputs, for each thread, that the work may run ahead of the oldest unfinished input. This limits the
/// memory that waiting outputs use.
const MAX_INPUTS_AHEAD: usize = 16;

/// The number of files that are flushed to the disk at the same time, unless the user sets the number of threads.
const DISK_THREADS: usize = 8;

/// Locks a mutex, even if a thread panicked while it held the lock.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// Creates a pool. If `threads` is `None`, the pool uses one thread for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        let disk_threads = threads.map_or(DISK_THREADS, NonZeroUsize::get);
        let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { threads, disk_threads, watcher: None }
    }

    /// Returns a pool that sends its events to `watcher`.
    pub fn watched(self, watcher: Watcher) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// Returns a pool with the same number of threads, which reports no events.
    pub fn unwatched(&self) -> Self {
        Self { watcher: None, ..*self }
    }

    /// Returns a pool for a job that mostly waits for the disk. Such a job gains from more threads than there are
    /// cores.
    pub fn for_disk(&self) -> Self {
        Self { threads: self.threads.max(self.disk_threads), ..self.unwatched() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Runs two jobs, and does so at the same time if there is more than one thread.
    pub fn both<A: Send, B>(&self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
        if self.threads == 1 {
            return (first(), second());
        }
        std::thread::scope(|scope| {
            let running = scope.spawn(first);
            let second_result = second();
            (running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second_result)
        })
    }

    /// Sends an event to the watcher, if there is one.
    pub fn tell(&self, event: Event<'_>) {
        if let Some(watcher) = &self.watcher {
            watcher(event);
        }
    }

    /// Maps `inputs` in parallel and passes the outputs to `sink` in input order. It stops at the first error.
    ///
    /// Each thread calls `new_worker` once, to create the state that it passes to `map`.
    ///
    /// No thread is reserved for `inputs` or `sink`. Whichever thread is free runs them, so reading, decoding and
    /// collecting overlap, and the job never uses more threads than allowed.
    pub fn map_in_order<I, W, O: Send>(
        &self,
        inputs: impl Iterator<Item = Result<I>> + Send,
        new_worker: impl Fn() -> W + Sync,
        map: impl Fn(&mut W, I) -> Result<O> + Sync,
        sink: impl FnMut(O) -> Result<()> + Send,
    ) -> Result<()> {
        let inputs = Mutex::new(inputs.fuse().enumerate());
        let queue = OutputQueue::new(sink);
        let run = || {
            let _guard = StopOnPanic(&queue);
            let mut worker = new_worker();
            loop {
                let Some((number, input)) = locked(&inputs).next() else { return };
                let output = input.and_then(|input| map(&mut worker, input));
                if queue.hand_in(number, output, MAX_INPUTS_AHEAD * self.threads).is_break() {
                    return;
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..self.threads {
                // If the system cannot start another thread, the threads that did start do all the work.
                if std::thread::Builder::new().spawn_scoped(scope, run).is_err() {
                    break;
                }
            }
            run();
        });
        locked(&queue.state).failure.take().map_or(Ok(()), Err)
    }
}

/// Takes outputs in any order, and gives them to the sink in the order of their numbers.
struct OutputQueue<O, S> {
    state: Mutex<QueueState<O>>,
    /// This is signalled when the sink has taken an output, or when the job stops.
    advanced: Condvar,
    sink: Mutex<S>,
}

struct QueueState<O> {
    /// The outputs that the sink has not taken yet, by their numbers.
    waiting: BTreeMap<usize, Result<O>>,
    /// The number of the output that the sink needs next.
    due: usize,
    /// Whether some thread is feeding the sink.
    draining: bool,
    /// Whether the job has ended early, because of an error or a panic.
    stopped: bool,
    /// The first error, in the order of the inputs.
    failure: Option<Error>,
}

impl<O, S: FnMut(O) -> Result<()>> OutputQueue<O, S> {
    fn new(sink: S) -> Self {
        let state = QueueState { waiting: BTreeMap::new(), due: 0, draining: false, stopped: false, failure: None };
        Self { state: Mutex::new(state), advanced: Condvar::new(), sink: Mutex::new(sink) }
    }

    /// Adds an output to the queue. Then it blocks until the sink is fewer than `max_ahead` outputs behind this output,
    /// or the job has stopped. Returns `Break` if the job has stopped.
    fn hand_in(&self, number: usize, output: Result<O>, max_ahead: usize) -> ControlFlow<()> {
        let mut state = locked(&self.state);
        state.waiting.insert(number, output);
        if !state.draining {
            state = self.drain(state);
        }
        let is_too_far_ahead = |state: &mut QueueState<O>| !state.stopped && number >= state.due + max_ahead;
        let state = self.advanced.wait_while(state, is_too_far_ahead).unwrap_or_else(PoisonError::into_inner);
        if state.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Passes outputs to the sink for as long as the next one is ready. The state is unlocked while the sink runs.
    fn drain<'a>(&'a self, mut state: MutexGuard<'a, QueueState<O>>) -> MutexGuard<'a, QueueState<O>> {
        state.draining = true;
        while !state.stopped {
            let due = state.due;
            let Some(output) = state.waiting.remove(&due) else { break };
            drop(state);
            let outcome = output.and_then(&mut *locked(&self.sink));
            state = locked(&self.state);
            state.due += 1;
            if let Err(failure) = outcome {
                state.stopped = true;
                state.failure = Some(failure);
            }
            self.advanced.notify_all();
        }
        state.draining = false;
        state
    }
}

/// Stops the job if this thread panics. Without it, the other threads would wait for ever for this thread's output.
struct StopOnPanic<'a, O, S>(&'a OutputQueue<O, S>);

impl<O, S> Drop for StopOnPanic<'_, O, S> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            locked(&self.0.state).stopped = true;
            self.0.advanced.notify_all();
        }
    }
}
