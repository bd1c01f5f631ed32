// Allocates and sleeps through the standard library, in a method of a trait.
// build: --crate-name shop
use std::hint::black_box;

struct Till(Vec<String>);

trait Seller {
    fn sell(&mut self, item: &str, count: u32);
}

impl Seller for Till {
    #[inline(never)]
    fn sell(&mut self, item: &str, count: u32) {
        self.0.push(black_box(item.repeat(count as usize).as_str()).to_owned());
        std::thread::sleep(std::time::Duration::from_millis(400));
        black_box(&self.0);
    }
}

fn main() {
    black_box(&mut Till(Vec::new()) as &mut dyn Seller).sell(&"teapot"[..3], 1000);
}
