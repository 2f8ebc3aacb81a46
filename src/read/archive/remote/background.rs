//! The thread on which requests are made.

use std::sync::mpsc;

/// Callers wait on a channel or a lock and never enter it, so the library works inside another runtime too.
pub(super) struct Background(Option<tokio::runtime::Runtime>);

impl Background {
    pub fn new() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self(Some(runtime)))
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.as_ref().expect("only `drop` takes the runtime").spawn(task);
    }

    pub fn wait_for<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> T {
        let (sender, receiver) = mpsc::channel();
        self.spawn(async move { drop(sender.send(task.await)) });
        receiver.recv().expect("the task ends")
    }
}

impl Drop for Background {
    /// Read-ahead that is still under way is abandoned.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
