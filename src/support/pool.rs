//! Spreads work over threads while results and errors keep the order of their inputs.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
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
    watcher: Option<Watcher>,
}

/// How many inputs each thread may run ahead of the oldest unfinished one. This bounds memory.
const LEAD: usize = 16;

struct Queue<O> {
    ready: BTreeMap<usize, Result<O>>,
    next: usize,
    draining: bool,
    stopped: bool,
    failure: Option<Error>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps the other threads from waiting for a result that a panic took with it.
struct StopOnPanic<'a, O>(&'a Mutex<Queue<O>>, &'a Condvar);

impl<O> Drop for StopOnPanic<'_, O> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            locked(self.0).stopped = true;
            self.1.notify_all();
        }
    }
}

impl Pool {
    pub fn new(threads: Option<NonZeroUsize>) -> Self {
        let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self { threads, watcher: None }
    }

    pub fn watched(self, watcher: Watcher) -> Self {
        Self { watcher: Some(watcher), ..self }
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
        let sink = Mutex::new(sink);
        let advanced = Condvar::new();
        let queue =
            Mutex::new(Queue { ready: BTreeMap::new(), next: 0, draining: false, stopped: false, failure: None });
        let run = || {
            let _guard = StopOnPanic(&queue, &advanced);
            let mut worker = new_worker();
            loop {
                let Some((number, input)) = locked(&inputs).next() else { return };
                let output = input.and_then(|input| map(&mut worker, input));
                let mut state = locked(&queue);
                state.ready.insert(number, output);
                if !state.draining {
                    state = drain(state, &queue, &advanced, &sink);
                }
                let too_far = |state: &mut Queue<O>| !state.stopped && number >= state.next + LEAD * self.threads;
                if advanced.wait_while(state, too_far).unwrap_or_else(PoisonError::into_inner).stopped {
                    return;
                }
            }
        };
        std::thread::scope(|scope| {
            // If the machine has no more threads to give, those that did start do all the work.
            (1..self.threads)
                .take_while(|_| std::thread::Builder::new().spawn_scoped(scope, run).is_ok())
                .for_each(drop);
            run();
        });
        locked(&queue).failure.take().map_or(Ok(()), Err)
    }
}

/// Feeds the sink every output that is due. The queue is unlocked while the sink runs.
fn drain<'a, O>(
    mut state: MutexGuard<'a, Queue<O>>,
    queue: &'a Mutex<Queue<O>>,
    advanced: &Condvar,
    sink: &Mutex<impl FnMut(O) -> Result<()>>,
) -> MutexGuard<'a, Queue<O>> {
    state.draining = true;
    while !state.stopped {
        let due = state.next;
        let Some(output) = state.ready.remove(&due) else { break };
        drop(state);
        let outcome = output.and_then(&mut *locked(sink));
        state = locked(queue);
        state.next += 1;
        if let Err(failure) = outcome {
            state.stopped = true;
            state.failure = Some(failure);
        }
        advanced.notify_all();
    }
    state.draining = false;
    state
}
