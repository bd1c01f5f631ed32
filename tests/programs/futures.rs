// build: --edition 2021 --crate-name app
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::sleep;
use std::time::Duration;

struct Yield(bool);

impl Future for Yield {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

struct Nobody;

impl Wake for Nobody {
    fn wake(self: Arc<Self>) {}
}

#[inline(never)]
fn work(ms: u64) {
    sleep(Duration::from_millis(ms));
}

async fn fetch() {
    work(2);
    Yield(false).await;
    work(2);
}

// It has a large stack frame, and its result goes through memory.
async fn page(number: u8) -> [u8; 20000] {
    let mut bytes = [number; 20000];
    fetch().await;
    bytes[1] = 0;
    Yield(false).await;
    bytes
}

#[inline(never)]
fn prepare() -> impl Future<Output = ()> {
    work(1);
    async { Yield(false).await }
}

type Task<T> = Pin<Box<dyn Future<Output = T> + Send>>;

#[inline(never)]
fn is_ready<T>(task: &mut Task<T>) -> bool {
    let waker = Waker::from(Arc::new(Nobody));
    task.as_mut().poll(&mut Context::from_waker(&waker)).is_ready()
}

fn main() {
    // Five at a time, each poll on a new thread.
    let mut tasks: Vec<Task<()>> = (0..5).map(|_| Box::pin(fetch()) as Task<()>).collect();
    while !tasks.is_empty() {
        tasks.retain_mut(|task| std::thread::scope(|scope| !scope.spawn(|| is_ready(task)).join().unwrap()));
        work(10);
    }
    for number in 0..3 {
        let mut task: Task<[u8; 20000]> = Box::pin(page(number));
        while !is_ready(&mut task) {
            work(10);
        }
    }
    let mut dropped: Task<()> = Box::pin(fetch());
    is_ready(&mut dropped);
    let mut block: Task<()> = Box::pin(prepare());
    while !is_ready(&mut block) {}
}
