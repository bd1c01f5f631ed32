/* Which wake ends which wait, from scripted system calls. Times are microseconds. Thread N has the tid TID +
 * N, and threads from 10 on are each a process of their own. */
#include "core/base/buffer.h"
#include "core/base/text.h"
#include "recorder/sources/calls/holders.h"
#include "recorder/sources/calls/joiner.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cmocka.h>

enum { TID = 5000000, FRAME = 5000, LOCK = 0x7000, US = 1000 };
/* Descriptors' numbers. */
enum { READ_END = 1, WRITE_END, CLIENT, SERVER, EPOLL, SPARE };

static struct tl_call_state *state;
static struct tl_writer *writer;
static _Atomic uint32_t epoch;
static long run_delay_us; /* what /proc says of every thread; negative if it says nothing */
static uint32_t lock_words[8] = {2, 0, 0, 1}; /* what memory holds: a contended mutex */
static char lines[4096];

void __wrap_tl_write_event(struct tl_writer *to, const struct tl_event *event);             // NOLINT
bool __wrap_tl_proc_read(void *file, char *text, size_t capacity, const char *format, ...); // NOLINT
ssize_t __wrap_tl_proc_copy(uint32_t tid, uint64_t address, void *to, size_t size);         // NOLINT

ssize_t __wrap_tl_proc_copy(uint32_t tid, uint64_t address, void *to, size_t size) { // NOLINT
    (void)tid;
    (void)address;
    memcpy(to, lock_words, size);
    return (ssize_t)size;
}

void __wrap_tl_write_event(struct tl_writer *to, const struct tl_event *event) { // NOLINT
    static const char *const outcomes[] = {"", " timed out", " interrupted", " unfinished", " ongoing"};
    (void)to;
    FILE *out = fmemopen(lines, sizeof lines, "a");
    unsigned start = (unsigned)(event->time / US), end = (unsigned)(tl_event_end(event) / US);
    const struct tl_wait_event *wait = &event->wait;
    if (event->kind == TL_EVENT_WAKE) {
        fprintf(out, "t%u held %u; ", event->thread, (unsigned)(event->wake.held / US));
    } else {
        fprintf(out, "t%u %u..%u%s", event->thread, start, end, outcomes[wait->outcome]);
        if (wait->waker) fprintf(out, " by t%u", wait->waker);
        if (wait->late) fprintf(out, " late %u", (unsigned)(wait->late / US));
        fprintf(out, "%s%s\n", *wait->name ? " " : "", wait->name);
    }
    fclose(out);
}

bool __wrap_tl_proc_read(void *file, char *text, size_t capacity, const char *format, ...) { // NOLINT
    (void)file;
    snprintf(text, capacity, "0 %ld 0", run_delay_us * US);
    return run_delay_us >= 0 && strstr(format, "schedstat");
}

static struct tl_calling_thread *thread_of(uint32_t number) {
    uint32_t process = number < 10 ? 1 : number;
    return tl_caller_for(&state->callers, &(struct tl_caller_ids){number, process, TID + number,
                                                                  TID + process, number < 10 ? 0 : TID + 1});
}

static void feed(uint32_t number, unsigned us, uint32_t tag, uint64_t amount, const uint64_t words[2],
                 const void *data) {
    struct tl_calling_thread *thread = thread_of(number);
    struct tl_slot slot = tl_slot_make((uint64_t)us * US, amount, tag);
    size_t first = thread->slots.count;
    TL_EXTEND(&thread->slots, first + 1 + tl_slot_payload(slot) / TL_SLOT_SIZE);
    thread->slots.items[first] = slot;
    if (words) thread->slots.items[first + 1] = (struct tl_slot){words[0], words[1]};
    if (data) memcpy(&thread->slots.items[first + 2], data, amount);
    state->clock.ticks++;
    tl_take_next_record(state, thread);
}

struct call {
    enum tl_call_op op;
    uint64_t key;
    uint32_t value, flags, frame;
    uint64_t time_out_us;
};

static void begin_call(uint32_t thread, unsigned us, struct call call) {
    uint64_t ns = call.time_out_us * US;
    uint64_t word =
        tl_call_word(call.op, call.flags | (ns ? TL_CALL_HAS_TIME_OUT : 0), FRAME - call.frame, call.value);
    feed(thread, us, TL_TAG((uint32_t)TL_SLOT_CALL_BEGIN, 0), ns ? sizeof ns : 0,
         (uint64_t[]){call.key, word}, &ns);
}

#define BEGIN(thread, us, what, ...) begin_call(thread, us, (struct call){TL_CALL_##what, .key = __VA_ARGS__})

static void end(uint32_t thread, unsigned us, int result) {
    feed(thread, us, TL_TAG(TL_SLOT_CALL_END, FRAME), (uint32_t)result, NULL, NULL);
}

static void wake(uint32_t thread, unsigned us, int woken) {
    BEGIN(thread, us, FUTEX_WAKE, LOCK, .value = 1);
    end(thread, us + 1, woken);
}

static void put(uint32_t thread, unsigned us, uint32_t number) {
    BEGIN(thread, us, WRITE, number);
    end(thread, us + 1, 8);
}

static void describe(uint32_t thread, uint32_t number, struct tl_description description, const void *rest,
                     size_t size) {
    uint8_t data[256];
    memcpy(data, &description, sizeof description);
    memcpy(data + sizeof description, rest, size);
    feed(thread, 0, TL_TAG((uint32_t)TL_SLOT_DESCRIPTOR, 1), sizeof description + size,
         (uint64_t[]){number, 0}, data);
}

static void describe_tcp(uint32_t number, uint16_t own, uint16_t peer) {
    struct sockaddr_in ends[] = {{AF_INET, htons(own), .sin_addr = {htonl(INADDR_LOOPBACK)}},
                                 {AF_INET, htons(peer), .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    describe(1, number,
             (struct tl_description){.inode = number,
                                     .mode = S_IFSOCK,
                                     .status_flags = O_RDWR,
                                     .socket_type = SOCK_STREAM,
                                     .own_address_size = sizeof *ends},
             ends, sizeof ends);
}

static int set_up(void **unused) {
    (void)unused;
    *lines = '\0';
    run_delay_us = 0;
    writer = tl_writer_new(&(struct tl_writer_options){.fd = open("/dev/null", O_WRONLY)});
    state = TL_NEW(struct tl_call_state);
    state->records_waits = true;
    state->ticks_per_ns = 1;
    state->descriptors.epoch = &epoch;
    state->events.sink = tl_sink_new(writer, TL_CLOCK_MONOTONIC, (struct tl_clock_point){0, 0});
    state->events.stacks.stack_writer = tl_stack_writer_new(state->events.sink);
    describe(1, READ_END, (struct tl_description){.inode = 7, .mode = S_IFIFO}, "pipe:[7]", 8);
    describe(1, WRITE_END, (struct tl_description){.inode = 7, .mode = S_IFIFO, .status_flags = O_WRONLY},
             "pipe:[7]", 8);
    describe(1, EPOLL, (struct tl_description){.fd = 9}, "anon_inode:[eventpoll]", 22);
    describe_tcp(CLIENT, 40000, 80);
    describe_tcp(SERVER, 80, 40000);
    return 0;
}

static int tear_down(void **unused) {
    (void)unused;
    struct tl_sink *sink = state->events.sink;
    while (state->callers.threads.count) tl_end_caller(state, TL_LAST(&state->callers.threads), 0);
    tl_call_state_release(state);
    tl_sink_free(sink);
    tl_writer_free(writer);
    tl_free(state);
    return 0;
}

#define EXPECT(text) (tl_call_events_flush(&state->events), assert_string_equal(lines, text), *lines = '\0')

static void waiters_are_woken_in_their_order_whoever_runs_first(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK);
    BEGIN(2, 20, FUTEX_WAIT, LOCK);
    wake(3, 100, 1);
    wake(4, 200, 1);
    end(2, 210, 0);
    end(1, 900, 0);
    EXPECT("t4 held 100; t2 20..210 by t4 late 10\nt3 held 90; t1 10..900 by t3 late 800\n");
}

static void a_wake_that_woke_nobody_or_another_futex_ends_no_wait(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK);
    wake(2, 50, 0);
    wake(12, 60, 1);
    BEGIN(3, 70, FUTEX_WAKE, LOCK + 4, .value = 1);
    end(3, 71, 1);
    end(1, 100, 0);
    EXPECT("t1 10..100\n");
}

static void the_waker_may_still_be_in_its_call(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK);
    BEGIN(2, 50, FUTEX_WAKE, LOCK, .value = 1);
    end(1, 55, 0);
    BEGIN(1, 60, FUTEX_WAIT, LOCK);
    end(2, 70, 1);
    wake(3, 500, 1);
    end(1, 505, 0);
    EXPECT("t2 held 40; t1 10..55 by t2 late 5\nt3 held 440; t1 60..505 by t3 late 5\n");
}

static void a_time_out_has_no_waker_and_is_late_from_its_deadline(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK, .time_out_us = 1000);
    wake(2, 500, 1);
    end(1, 3060, -ETIMEDOUT);
    BEGIN(1, 4000, FUTEX_WAIT, LOCK);
    end(1, 4020, -EAGAIN);
    EXPECT("t1 10..3060 timed out late 2000\n");
}

static void processes_that_are_gone_share_a_futex_by_its_offset(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK + 64, .flags = TL_CALL_SHARED);
    BEGIN(11, 50, FUTEX_WAKE, 0x990000 + 128, .value = 1, .flags = TL_CALL_SHARED);
    BEGIN(12, 90, FUTEX_WAKE, 0x550000 + 64, .value = 1, .flags = TL_CALL_SHARED);
    end(1, 100, 0);
    EXPECT("t12 held 80; t1 10..100 by t12 late 10\n");
}

static void a_reader_is_woken_by_the_first_write_that_is_unread(void **unused) {
    (void)unused;
    put(4, 5, WRITE_END);
    BEGIN(1, 8, READ, READ_END);
    end(1, 9, 8);
    BEGIN(1, 10, READ, READ_END);
    put(2, 100, WRITE_END);
    put(3, 200, WRITE_END);
    end(1, 300, 16);
    EXPECT("t2 held 90; t1 10..300 by t2 late 200\n");
}

static void a_write_that_was_read_before_it_returned_ends_no_later_wait(void **unused) {
    (void)unused;
    BEGIN(1, 10, READ, READ_END);
    BEGIN(2, 50, WRITE, WRITE_END);
    end(1, 55, 8);
    BEGIN(1, 60, READ, READ_END);
    end(2, 70, 8);
    put(3, 900, WRITE_END);
    end(1, 905, 8);
    EXPECT("t2 held 40; t1 10..55 by t2 late 5\nt3 held 840; t1 60..905 by t3 late 5\n");
}

static void the_end_of_a_pipe_is_its_last_close_or_its_writers_end(void **unused) {
    (void)unused;
    BEGIN(1, 10, READ, READ_END);
    BEGIN(2, 20, HANG_UP, WRITE_END);
    BEGIN(3, 90, HANG_UP, WRITE_END);
    BEGIN(4, 95, HANG_UP, READ_END);
    end(1, 100, 0);
    BEGIN(1, 200, READ, READ_END);
    BEGIN(11, 290, END_PROCESS, 0);
    end(1, 300, 0);
    EXPECT("t3 held 70; t1 10..100 by t3 late 10\nt11 held 90; t1 200..300 by t11\n");
}

static void a_write_that_tcp_holds_back_is_no_wait_for_a_cpu(void **unused) {
    (void)unused;
    run_delay_us = 1000000;
    put(2, 1, CLIENT);
    BEGIN(1, 5, READ, SERVER);
    end(1, 6, 8);
    BEGIN(1, 10, READ, SERVER);
    put(2, 20, CLIENT);
    end(1, 40020, 8);
    EXPECT("t1 10..40020\n");
}

static void a_long_delay_on_a_socket_needs_the_kernels_word(void **unused) {
    (void)unused;
    BEGIN(1, 10, READ, SERVER);
    put(2, 20, CLIENT);
    end(1, 30020, 8);
    put(1, 30030, SERVER);
    run_delay_us = 30000;
    BEGIN(1, 40000, READ, SERVER);
    put(2, 40010, CLIENT);
    end(1, 70010, 8);
    EXPECT("t1 10..30020\nt2 held 10; t1 40000..70010 by t2 late 30000\n");
}

static void an_epoll_is_known_by_its_interests_or_else_by_the_next_read(void **unused) {
    (void)unused;
    feed(1, 1, TL_TAG((uint32_t)TL_SLOT_INTEREST, 0), 0, (uint64_t[]){(uint64_t)SERVER << 32 | EPOLL, 77},
         NULL);
    for (unsigned at = 0; at <= 1000; at += 1000) {
        BEGIN(1, at + 10, EPOLL, EPOLL, .value = UINT32_MAX);
        put(2, at + 50, CLIENT);
        put(3, at + 80, WRITE_END);
        feed(1, at + 99, TL_TAG((uint32_t)TL_SLOT_READY, 0), 0, (uint64_t[]){at ? 78 : 77, POLLIN}, NULL);
        end(1, at + 100, 1);
        BEGIN(1, at + 110, READ, READ_END);
        end(1, at + 111, 8);
    }
    EXPECT("t2 held 40; t1 10..100 by t2 late 50\nt3 held 70; t1 1010..1100 by t3 late 20\n");
}

static void a_signal_ends_only_the_waits_that_are_for_it(void **unused) {
    (void)unused;
    BEGIN(1, 10, AWAIT_SIGNAL, 0);
    BEGIN(2, 10, FUTEX_WAIT, LOCK);
    BEGIN(11, 90, SIGNAL, TID + 1, .value = SIGUSR1);
    end(1, 100, SIGALRM);
    end(2, 100, -EINTR);
    BEGIN(1, 200, AWAIT_SIGNAL, 0);
    BEGIN(11, 290, SIGNAL, TID + 1, .value = SIGUSR1);
    end(1, 300, SIGUSR1);
    EXPECT("t1 10..100\nt2 10..100 interrupted\nt11 held 90; t1 200..300 by t11 late 10\n");
}

static void a_handler_nests_and_a_jump_leaves(void **unused) {
    (void)unused;
    BEGIN(1, 10, READ, READ_END);
    BEGIN(1, 50, SLEEP, 0, .frame = 200);
    feed(1, 70, TL_TAG(TL_SLOT_CALL_END, FRAME - 200), 0, NULL, NULL);
    BEGIN(1, 100, SLEEP, 0);
    end(1, 150, 0);
    EXPECT("t1 50..70 timed out\nt1 10..100 unfinished\nt1 100..150 timed out\n");
}

static void a_wait_whose_end_was_lost_is_not_a_hang(void **unused) {
    (void)unused;
    BEGIN(1, 10, FUTEX_WAIT, LOCK);
    BEGIN(2, 10, FUTEX_WAIT, LOCK);
    feed(1, 0, TL_TAG(TL_SLOT_CALLS_LOST, 0), 0, NULL, NULL);
    tl_end_caller(state, thread_of(1), 900ULL * US);
    tl_end_caller(state, thread_of(2), 900ULL * US);
    EXPECT("t2 10..900 unfinished\n");
}

static void a_unix_connection_that_is_gone_is_paired_by_its_path(void **unused) {
    (void)unused;
    struct {
        sa_family_t unnamed;
        struct sockaddr_un path;
        sa_family_t also_unnamed;
    } ends = {AF_UNIX, {AF_UNIX, "/run/s"}, AF_UNIX};
    struct tl_description socket = {.inode = 1,
                                    .mode = S_IFSOCK,
                                    .status_flags = O_RDWR,
                                    .peer_pid = TID + 11,
                                    .socket_type = SOCK_STREAM,
                                    .own_address_size = sizeof ends.unnamed};
    uint8_t data[sizeof socket + sizeof ends];
    for (uint32_t side = 0; side < 2; side++, socket.inode++, socket.own_address_size = sizeof ends.path) {
        memcpy(data, &socket, sizeof socket);
        memcpy(data + sizeof socket, (const uint8_t *)&ends + side * sizeof ends.unnamed,
               sizeof ends - sizeof ends.unnamed);
        feed(side ? 1 : 11, 0, TL_TAG((uint32_t)TL_SLOT_DESCRIPTOR, 0), sizeof data - sizeof ends.unnamed,
             (uint64_t[]){SPARE + side, 0}, data);
    }
    BEGIN(11, 10, READ, SPARE);
    put(1, 90, SPARE + 1);
    end(11, 100, 8);
    EXPECT("t1 held 80; t11 10..100 by t1 late 10\n");
}

static void descriptors_that_are_not_used_are_forgotten(void **unused) {
    (void)unused;
    uint32_t before = epoch;
    tl_descriptors_sweep(&state->descriptors);
    put(2, 10, WRITE_END);
    tl_descriptors_sweep(&state->descriptors);
    assert_int_equal(epoch, before + 2);
    assert_non_null(tl_descriptor_of(&state->descriptors, WRITE_END));
    assert_null(tl_descriptor_of(&state->descriptors, CLIENT));
    assert_int_equal(state->descriptors.channels.all.count, 1);
}

static uint64_t place_in_file(uint64_t inode) {
    struct tl_shared_mapping mapping = {.address = LOCK, .size = 4096, .inode = inode};
    struct tl_shared_mappings mappings = {.all = {&mapping, 1, 1}, .next_read_ns = UINT64_MAX};
    return tl_shared_place_of(&state->places, &mappings, TID, LOCK);
}

static void shared_files_that_are_not_used_are_forgotten(void **unused) {
    (void)unused;
    enum { FILES = 200000 };
    uint64_t place = place_in_file(0);
    for (uint64_t inode = 1; inode < FILES; inode++) {
        assert_int_not_equal(place_in_file(inode), place);
        if (inode % 10000 == 0) assert_int_equal(place_in_file(0), place);
    }
    assert_in_range(state->places.files.count + state->places.earlier_files.count, 1, FILES * 2 / 3);
}

static void a_private_lock_has_no_holder_in_another_process(void **unused) {
    (void)unused;
    state->may_copy_memory = true;
    wake(2, 1, 0);
    wake(12, 1, 0);
    BEGIN(1, 10, FUTEX_WAIT, LOCK, .value = 2);
    struct tl_open_call *call = thread_of(1)->calls;
    for (uint32_t owner = 2; owner <= 12; owner += 10) {
        lock_words[2] = TID + owner;
        tl_look_for_holder(state, thread_of(1), call, owner * (uint64_t)TL_NS_PER_S);
        assert_int_equal(call->holder, owner == 2 ? owner : 0);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(waiters_are_woken_in_their_order_whoever_runs_first),
        TEST(a_wake_that_woke_nobody_or_another_futex_ends_no_wait),
        TEST(the_waker_may_still_be_in_its_call),
        TEST(a_time_out_has_no_waker_and_is_late_from_its_deadline),
        TEST(processes_that_are_gone_share_a_futex_by_its_offset),
        TEST(a_reader_is_woken_by_the_first_write_that_is_unread),
        TEST(a_write_that_was_read_before_it_returned_ends_no_later_wait),
        TEST(the_end_of_a_pipe_is_its_last_close_or_its_writers_end),
        TEST(a_write_that_tcp_holds_back_is_no_wait_for_a_cpu),
        TEST(a_long_delay_on_a_socket_needs_the_kernels_word),
        TEST(an_epoll_is_known_by_its_interests_or_else_by_the_next_read),
        TEST(a_signal_ends_only_the_waits_that_are_for_it),
        TEST(a_handler_nests_and_a_jump_leaves),
        TEST(a_wait_whose_end_was_lost_is_not_a_hang),
        TEST(a_unix_connection_that_is_gone_is_paired_by_its_path),
        TEST(descriptors_that_are_not_used_are_forgotten),
        TEST(shared_files_that_are_not_used_are_forgotten),
        TEST(a_private_lock_has_no_holder_in_another_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
