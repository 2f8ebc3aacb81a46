//! Spreads work over threads while results and errors keep the order of their inputs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::error::{Error, Result};

/// What a long job has to say while it runs.
pub(crate) enum Event<'a> {
    Progress { done: u64, total: u64 },
    Waiting(&'a Path),
}

type Watcher = Box<dyn Fn(Event<'_>) + Send + Sync>;

/// How many threads a job may use, and who watches it.
pub(crate) struct Pool {
    threads: usize,
    /// How many threads may wait for the disk at once.
    disk_threads: usize,
    watcher: Option<Watcher>,
}

/// How many inputs each thread may run ahead of the oldest unfinished one. This bounds memory.
const MAX_INPUTS_AHEAD: usize = 16;

/// How many files are flushed to the disk at once, unless the user limits the threads.
const DISK_THREADS: usize = 8;

/// Locks a mutex, even if a thread panicked while it held the lock.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        let disk_threads = threads.map_or(DISK_THREADS, NonZeroUsize::get);
        let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { threads, disk_threads, watcher: None }
    }

    pub fn watched(self, watcher: Watcher) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    pub fn unwatched(&self) -> Self {
        Self { watcher: None, ..*self }
    }

    /// For a job that mostly waits for the disk, and so gains from more threads than there are cores.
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

    pub fn tell(&self, event: Event<'_>) {
        if let Some(watcher) = &self.watcher {
            watcher(event);
        }
    }

    /// Maps `inputs` in parallel and hands the outputs to `sink` in input order, stopping at the first error.
    ///
    /// There is no thread set aside for `inputs` or `sink`: each is run by whichever worker is free,
    /// so reading, decoding and folding overlap without ever using more than the allowed threads.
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
                // If the machine has no more threads to give, those that did start do all the work.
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
    advanced: Condvar,
    sink: Mutex<S>,
}

struct QueueState<O> {
    waiting: BTreeMap<usize, Result<O>>,
    /// The number of the output that the sink needs next.
    due: usize,
    /// Whether some thread is feeding the sink.
    draining: bool,
    stopped: bool,
    failure: Option<Error>,
}

impl<O, S: FnMut(O) -> Result<()>> OutputQueue<O, S> {
    fn new(sink: S) -> Self {
        let state = QueueState { waiting: BTreeMap::new(), due: 0, draining: false, stopped: false, failure: None };
        Self { state: Mutex::new(state), advanced: Condvar::new(), sink: Mutex::new(sink) }
    }

    /// Returns once the sink is fewer than `max_ahead` outputs behind this one, or the job has stopped.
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

    /// Feeds the sink every output that is due. The state is unlocked while the sink runs.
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

/// Keeps the other threads from waiting for an output that a panic took with it.
struct StopOnPanic<'a, O, S>(&'a OutputQueue<O, S>);

impl<O, S> Drop for StopOnPanic<'_, O, S> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            locked(&self.0.state).stopped = true;
            self.0.advanced.notify_all();
        }
    }
}
