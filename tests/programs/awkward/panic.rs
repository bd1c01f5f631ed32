// Rust panics unwind through several frames, drop values on the way and are caught.
// build: --crate-name shop
// exit: 0
// calls: shop::checked 90
// calls: shop::guarded 90
// calls: shop::release 90
use std::sync::atomic::{AtomicU64, Ordering};

static SUM: AtomicU64 = AtomicU64::new(0);

struct Guard(u64);

impl Drop for Guard {
    fn drop(&mut self) {
        release(self.0);
    }
}

#[inline(never)]
fn release(value: u64) {
    SUM.fetch_add(value * 1003, Ordering::Relaxed);
}

#[inline(never)]
fn checked(value: u64) -> u64 {
    assert!(value % 3 != 0, "{} is a multiple of three", value);
    value * 31
}

#[inline(never)]
fn guarded(value: u64) -> u64 {
    let _guard = Guard(value);
    checked(value) + 1
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let total: u64 = (0..90).filter_map(|i| std::panic::catch_unwind(|| guarded(i)).ok()).sum();
    println!("{} {}", total, SUM.load(Ordering::Relaxed));
}
