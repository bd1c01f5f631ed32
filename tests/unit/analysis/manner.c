#include "reader/analysis/waits/manner.h"

#include "wait_scene.h"

static const char *const cases[][2] = {
    {"lock", "get|!pthread_mutex_lock|!lll_mutex_lock_optimized|!__lll_lock_wait|!futex_wait"},
    {"lock", "get|!pthread_mutex_lock|!libc.so.6+0x86100"},
    {"lock", "put|!pthread_mutex_unlock|!libc.so.6+0x86180"},
    {"lock", "get|!pthread_rwlock_clockwrlock|!libc.so.6+0x85e50"},
    {"lock", "get|!__pthread_once_slow|!futex_wait_simple"},
    {"lock", "say|!puts|!__lll_lock_wait_private"},
    {"lock", "make|!malloc|!libc.so.6+0x97000|!__lll_lock_wake_private"},
    {"condition", "pop|!pthread_cond_wait|!__futex_abstimed_wait_common|!__syscall_cancel_arch"},
    {"condition", "pop|!pthread_cond_clockwait@885d8|!libc.so.6+0x85e50@85f16"},
    {"condition", "push|!pthread_cond_signal|!__condvar_acquire_lock"},
    {"lock", "pop|!pthread_cond_wait|!__pthread_mutex_cond_lock|!__lll_lock_wait"},
    {"lock", "pop|!pthread_cond_wait@885d8|!libc.so.6+0x8b660@8b6d2|!libc.so.6+0x86100@8612b"},
    {"semaphore", "take|!__new_sem_wait_slow64|!do_futex_wait"},
    {"barrier", "step|!pthread_barrier_wait"},
    {"exit", "main|std::thread::join|!__pthread_clockjoin_ex"},
    {"futex", "my_mutex_lock|!syscall"},
    {"futex", "block|!clock_block|!syscall"},

    {"condition", "pop|std::condition_variable::wait<std::unique_lock<std::mutex> >|!pthread_cond_wait"},
    {"condition", "pop|std::atomic<int>::wait|std::__atomic_wait_address_v<int>|!syscall"},
    {"barrier",
     "go|std::latch::wait|std::__atomic_wait_address<int>|std::__detail::__platform_wait|!syscall"},
    {"semaphore", "go|std::counting_semaphore<1l>::acquire|std::__atomic_wait_address_bare<int>|!syscall"},
    {"future", "go|std::__atomic_futex_unsigned_base::_M_futex_wait_until|!syscall"},
    {"future", "go|std::__1::__assoc_sub_state::wait|std::__1::condition_variable::wait|!pthread_cond_wait"},
    {"lock", "go|std::__1::__shared_mutex_base::lock|std::__1::condition_variable::wait|!pthread_cond_wait"},
    {"lock", "go|std::__1::__call_once|!pthread_cond_wait"},
    {"lock", "go|!__cxa_guard_acquire|!syscall"},
    /* The program's own wait is inlined into the code that runs it. */
    {"condition", "std::__future_base::_State_baseV2::_M_do_set|std::_Function_handler<std::__future_base::"
                  "_Task_setter<int> >::_M_invoke|!pthread_cond_wait"},
    {"condition", "std::sys::sync::once::futex::Once::call|std::sync::once::Once::call_once::{{closure}}|"
                  "<std::sys::sync::condvar::futex::Condvar>::wait|!syscall"},
    {"futex", "core::ops::function::FnOnce::call_once{{vtable.shim}}|!syscall"},

    {"lock", "app::get|<std::sys::sync::mutex::futex::Mutex>::lock_contended|!syscall"},
    {"lock", "app::get|std::sys::sync::rwlock::futex::RwLock::wake_writer_or_readers|!syscall"},
    {"lock",
     "app::get|<std::sys::sync::once::futex::CompletionGuard as core::ops::drop::Drop>::drop|!syscall"},
    {"barrier",
     "app::go|<std::sync::barrier::Barrier>::wait|std::sys::sync::condvar::futex::Condvar::wait|!syscall"},
    {"channel", "app::go|std::sync::mpmc::list::Channel<T>::recv::{{closure}}|std::thread::park|!syscall"},
    {"exit", "app::go|std::thread::scoped::scope|std::thread::park|!syscall"},
    {"lock",
     "app::get|parking_lot::raw_mutex::RawMutex::lock_slow|parking_lot_core::parking_lot::park|!syscall"},
    {"condition", "app::pop|parking_lot::condvar::Condvar::wait_until_internal|!syscall"},
    {"lock",
     "get|absl::lts::Mutex::LockSlowLoop|absl::lts::Mutex::Block|AbslInternalPerThreadSemWait|!syscall"},
    {"condition", "pop|absl::lts::Mutex::AwaitCommon|absl::lts::Mutex::Block|!syscall"},
    {"condition", "pop|absl::lts::CondVar::WaitCommon|absl::lts::Mutex::DecrementSynchSem|!syscall"},
};

static void a_futex_is_told_by_the_libraries_frames(void **state) {
    (void)state;
    uint32_t stacks[TL_COUNT(cases)];
    for (size_t i = 0; i < TL_COUNT(cases); i++) stacks[i] = stack(cases[i][1]);
    struct tl_futex_uses uses = {.capture = scene_capture()};
    for (size_t i = 0; i < 2 * TL_COUNT(cases); i++) {
        size_t at = i % TL_COUNT(cases);
        const char *manner = tl_manner_name(TL_WAIT_FUTEX, tl_known_futex_use(&uses, stacks[at]));
        if (strcmp(manner, cases[at][0]) != 0) fail_msg("%s is taken for a %s", cases[at][1], manner);
    }
    tl_futex_uses_release(&uses);
}

static void other_waits_are_told_by_their_kind(void **state) {
    (void)state;
    uint32_t mutex = stack("get|!pthread_mutex_lock");
    const struct tl_capture *capture = scene_capture();
    assert_string_equal(tl_wait_manner(capture, TL_WAIT_PIPE, mutex), "pipe");
    assert_string_equal(tl_wait_manner(capture, TL_WAIT_FUTEX, 0), "futex");
    assert_string_equal(tl_wait_manner(capture, TL_WAIT_KINDS, 0), "other");
    assert_true(tl_waits_for_lock(capture, &(struct tl_wait_event){.kind = TL_WAIT_FILE_LOCK}));
    assert_false(tl_waits_for_lock(capture, &(struct tl_wait_event){.kind = TL_WAIT_SLEEP, .stack = mutex}));
}

int main(void) {
    const struct CMUnitTest tests[] = {SCENE_TEST(a_futex_is_told_by_the_libraries_frames),
                                       SCENE_TEST(other_waits_are_told_by_their_kind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
