// Waits in Rust's standard library. It takes and prints what a program of cases.h does.
// build: --crate-name stalls --edition 2021

use std::ffi::CString;
use std::os::raw::c_char;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};
use std::sync::{mpsc, Arc, Barrier, Condvar, Mutex, RwLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const WORK_US: i64 = 45000;
const CLOCK_THREAD_CPUTIME_ID: i32 = 3;

static IS_HELD: AtomicBool = AtomicBool::new(false);
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static CULPRIT: AtomicI32 = AtomicI32::new(0);
static SINK: AtomicU64 = AtomicU64::new(0);

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
    fn gettid() -> i32;
}

#[inline(always)]
fn cpu_us() -> i64 {
    let mut time = [0; 2];
    unsafe { clock_gettime(CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time[0] * 1000000 + time[1] / 1000
}

fn await_flag(flag: &AtomicBool) {
    while !flag.load(SeqCst) {
        thread::sleep(Duration::from_micros(200));
    }
}

#[inline(never)]
fn slow_work() {
    CULPRIT.store(unsafe { gettid() }, SeqCst);
    IS_HELD.store(true, SeqCst);
    await_flag(&HAS_BEGUN);
    let end = cpu_us() + WORK_US;
    while cpu_us() < end {
        for _ in 0..1000000 {
            SINK.fetch_add(1, SeqCst);
        }
    }
}

// The culprit stays after its act, so that its end is not what wakes the victim.
fn culprit(act: impl FnOnce() + Send + 'static) {
    thread::spawn(move || {
        act();
        thread::sleep(Duration::from_secs(60));
    });
}

fn twice<T>(value: T) -> (Arc<T>, Arc<T>) {
    let shared = Arc::new(value);
    (shared.clone(), shared)
}

type Wait = Box<dyn FnOnce()>;

fn plant(name: &str) -> Wait {
    match name {
        "mutex" => {
            let (ours, theirs) = twice(Mutex::new(0));
            culprit(move || {
                let _guard = theirs.lock();
                slow_work();
            });
            Box::new(move || *ours.lock().unwrap() += 1)
        }
        "rwlock" => {
            let (ours, theirs) = twice(RwLock::new(0));
            culprit(move || {
                let _guard = theirs.write();
                slow_work();
            });
            Box::new(move || assert_eq!(*ours.read().unwrap(), 0))
        }
        "condvar" => {
            let (ours, theirs) = twice((Mutex::new(false), Condvar::new()));
            culprit(move || {
                slow_work();
                *theirs.0.lock().unwrap() = true;
                theirs.1.notify_one();
            });
            Box::new(move || drop(ours.1.wait_while(ours.0.lock().unwrap(), |is_done| !*is_done)))
        }
        "mpsc" => {
            let (sender, receiver) = mpsc::channel();
            culprit(move || sender.send(slow_work()).unwrap());
            Box::new(move || receiver.recv().unwrap())
        }
        "full-mpsc" => {
            let (sender, receiver) = mpsc::sync_channel(1);
            sender.send(1).unwrap();
            culprit(move || {
                slow_work();
                assert_eq!(receiver.iter().count(), 2);
            });
            Box::new(move || sender.send(2).unwrap())
        }
        "barrier" => {
            let (ours, theirs) = twice(Barrier::new(3));
            let early = ours.clone();
            thread::spawn(move || early.wait());
            culprit(move || {
                slow_work();
                theirs.wait();
            });
            Box::new(move || drop(ours.wait()))
        }
        "join" => {
            let worker: JoinHandle<()> = thread::spawn(slow_work);
            Box::new(move || worker.join().unwrap())
        }
        _ => panic!("no such case"),
    }
}

fn start_chatter() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || receiver.iter().count());
    thread::spawn(move || {
        while sender.send(()).is_ok() {
            thread::sleep(Duration::from_millis(1));
        }
    });
}

#[inline(never)]
fn suffer(wait: Wait) {
    HAS_BEGUN.store(true, SeqCst);
    wait();
    HAS_BEGUN.store(false, SeqCst);
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn handle(name: *const c_char, wait: &mut Option<Wait>) {
    for _ in 0..1000 {
        SINK.fetch_add(unsafe { *name } as u64, SeqCst);
    }
    if let Some(wait) = wait.take() {
        suffer(wait);
    }
    SINK.fetch_add(1, SeqCst);
}

fn main() {
    start_chatter();
    for name in std::env::args().skip(1) {
        IS_HELD.store(false, SeqCst);
        let wait = plant(&name);
        await_flag(&IS_HELD);
        for _ in 0..20 {
            handle(b"\0".as_ptr().cast(), &mut None);
        }
        let text = CString::new(name.as_str()).unwrap();
        handle(text.as_ptr(), &mut Some(wait));
        println!("{} victim={} culprit={}", name, std::process::id(), CULPRIT.load(SeqCst));
    }
}
