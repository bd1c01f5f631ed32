// Time goes to an inlined loop.
// build: --crate-name app -Ccodegen-units=4
use std::time::{Duration, Instant};

static mut SINK: i64 = 0;

#[inline(always)]
fn spin(rounds: i32) {
    for i in 0..rounds {
        unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), i as i64) }
    }
}

#[no_mangle]
#[inline(never)]
pub fn first(rounds: i32, name: &str) -> usize {
    spin(rounds);
    name.bytes().map(usize::from).sum()
}

fn main() {
    let start = Instant::now();
    let arguments = (1000000, "cart");
    let mut sum = 0;
    while start.elapsed() < Duration::from_millis(300) {
        let (rounds, name) = unsafe { std::ptr::read_volatile(&arguments) };
        sum += first(rounds, name);
    }
    println!("{}", sum);
}
