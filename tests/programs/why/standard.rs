// Allocates and sleeps through the standard library, in a method of a trait.
// build: --crate-name shop

// Hides a value from the optimiser, also in Rust 1.63.
fn opaque<T>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&*std::mem::ManuallyDrop::new(value)) }
}

struct Till(Vec<String>);

trait Seller {
    fn sell(&mut self, item: &str, count: u32);
}

impl Seller for Till {
    #[inline(never)]
    fn sell(&mut self, item: &str, count: u32) {
        self.0.push(opaque(item.repeat(count as usize).as_str()).to_owned());
        std::thread::sleep(std::time::Duration::from_millis(400));
        opaque(&self.0);
    }
}

fn main() {
    opaque(&mut Till(Vec::new()) as &mut dyn Seller).sell(&"teapot"[..3], 1000);
}
