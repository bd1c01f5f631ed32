// An async fn that is polled twice.
// build: --edition 2021 --crate-name app
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

fn opaque<T>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&*std::mem::ManuallyDrop::new(value)) }
}

struct Later(bool);

impl Future for Later {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn fetch(id: u32, name: String) -> usize {
    opaque(id);
    Later(false).await;
    opaque(name.len())
}

static IDLE: RawWakerVTable = RawWakerVTable::new(|data| RawWaker::new(data, &IDLE), |_| {}, |_| {}, |_| {});

fn main() {
    let waker = unsafe { Waker::from_raw(RawWaker::new(std::ptr::null(), &IDLE)) };
    let mut future: Pin<Box<dyn Future<Output = usize>>> = opaque(Box::pin(fetch(7, "cart".to_string())) as _);
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {}
}
