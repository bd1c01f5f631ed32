#include "recorder/sources/perf/perf.h"

#include "core/base/text.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/perf_access.h"
#include "recorder/system/sandbox.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LARGEST_RING = 2 << 20, /* for samples; a CPU's ring of switches is a quarter of the size */
    /* The largest that fits the 516 KiB for each CPU that the kernel allows by default, beyond ulimit -l. */
    ORDINARY_RING = 256 << 10,
    SMALLEST_RING = 128 << 10,
    ALL_LARGE_RINGS = 32 << 20, /* the most for all CPUs together, unless ordinary rings take more */
};

enum { EVERYONE = -1, OURSELVES = 0 }; /* in place of a tid */

static size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static struct perf_event_attr describe(const struct tl_perf *perf, const struct tl_perf_ring *ring,
                                       pid_t tid) {
    bool tasks = ring->carries & TL_CARRIES_TASKS;
    bool inherits = tid != EVERYONE;
    bool awaits_exec = inherits && !ring->finds_running;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_DUMMY,
        /* The event of a running thread is enabled from the start. PERF_EVENT_IOC_ENABLE would miss the copy
           that a new thread is just inheriting, and the kernel may swap that disabled copy with its parent's.
         */
        .disabled = awaits_exec || tid == OURSELVES,
        .enable_on_exec = awaits_exec,
        .inherit = inherits,
        .exclude_kernel = !perf->sees_kernel,
        .exclude_callchain_kernel = !perf->sees_kernel,
        .exclude_hv = 1,
        .exclude_idle = !inherits,
        .mmap = tasks,
        .mmap2 = tasks,
        .comm = tasks,
        .comm_exec = tasks,
        .task = tasks,
        .context_switch = (ring->carries & TL_CARRIES_SWITCHES) != 0,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)ring->size / 4,
    };
    if (ring->carries & TL_CARRIES_SAMPLES) {
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = perf->options.period_ns;
        attributes.sample_stack_user = (uint32_t)tl_perf_ring_stack_size(ring);
    }
    tl_perf_record_format(&attributes);
    return attributes;
}

bool tl_perf_is_for_threads(const struct tl_perf *perf, const struct tl_perf_ring *ring) {
    return !(perf->options.whole_system && ring->carries & TL_CARRIES_SAMPLES);
}

static int open_event(const struct tl_perf *perf, const struct tl_perf_ring *ring, pid_t tid) {
    struct perf_event_attr attributes = describe(perf, ring, tid);
    return tl_perf_event_open(&attributes, tid, ring->cpu);
}

int tl_perf_open_thread(const struct tl_perf *perf, const struct tl_perf_ring *ring, uint32_t tid) {
    return open_event(perf, ring, (pid_t)tid);
}

void tl_perf_connect(int event, const struct tl_perf_ring *ring) {
    ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
}

static int add_ring(struct tl_perf *perf, struct tl_perf_ring ring) {
    /* Any thread of a running process may end, so its rings belong to events of our own, which stay off. */
    pid_t owner = ring.finds_running ? OURSELVES : (pid_t)perf->options.pid;
    ring.fd = open_event(perf, &ring, tl_perf_is_for_threads(perf, &ring) ? owner : EVERYONE);
    if (ring.fd < 0) return ring.fd == -ENODEV ? 0 : ring.fd; /* that CPU is offline */
    ring.control = mmap(NULL, page_size() + ring.size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
    if (ring.control == MAP_FAILED) {
        close(ring.fd);
        return -ENOBUFS;
    }
    TL_PUSH(&perf->rings, ring);
    TL_PUSH(&perf->polled, (struct pollfd){.fd = ring.fd, .events = POLLIN});
    return 0;
}

static int add_cpu(struct tl_perf *perf, size_t cpu, bool finds_running) {
    unsigned with_samples = perf->options.whole_system ? TL_CARRIES_TASKS : 0;
    struct tl_perf_ring ring = {.cpu = (uint16_t)cpu,
                                .carries = TL_CARRIES_SAMPLES | with_samples,
                                .finds_running = finds_running,
                                .size = perf->ring_size};
    int result = add_ring(perf, ring);
    ring.carries = TL_CARRIES_SWITCHES | (with_samples ^ TL_CARRIES_TASKS);
    ring.size /= 4;
    return result ? result : add_ring(perf, ring);
}

int tl_perf_add_cpus(struct tl_perf *perf, const struct tl_cpus *cpus) {
    int result = 0;
    for (size_t cpu = 0; cpu < TL_MAX_CPUS && !result; cpu++)
        if (tl_cpus_have(cpus, cpu) && !tl_cpus_have(&perf->cpus, cpu)) result = add_cpu(perf, cpu, true);
    perf->cpus = *cpus;
    return result;
}

void tl_perf_refuse(struct tl_perf *perf, int refusal) {
    TL_EACH (ring, &perf->rings) {
        munmap(ring->control, page_size() + ring->size);
        close(ring->fd);
        tl_perf_ring_release(ring);
    }
    TL_RELEASE(&perf->rings);
    TL_RELEASE(&perf->polled);
    perf->refusal = refusal;
}

static void try_rings(struct tl_perf *perf) {
    int result = 0;
    perf->refusal = 0;
    for (size_t cpu = 0; cpu < TL_MAX_CPUS && !result; cpu++)
        if (tl_cpus_have(&perf->cpus, cpu)) result = add_cpu(perf, cpu, perf->options.is_running);
    if (result || !perf->rings.count) tl_perf_refuse(perf, result ? -result : ENODEV);
}

struct tl_perf *tl_perf_open(const struct tl_perf_options *options) {
    struct tl_perf *perf = TL_NEW(struct tl_perf);
    perf->options = *options;
    perf->sees_kernel = true;
    tl_cpus_add_online(&perf->cpus, NULL);
    if (!tl_sandbox_kills(TL_FOR_PERF)) tl_cpus_add_allowed(&perf->cpus, options->pid);
    size_t count = tl_cpus_count(&perf->cpus);
    perf->ring_size = LARGEST_RING;
    while (perf->ring_size > ORDINARY_RING && perf->ring_size * count > ALL_LARGE_RINGS) perf->ring_size /= 2;
    struct rlimit descriptors = tl_descriptors_make_room(2 * count);
    for (try_rings(perf); perf->refusal; try_rings(perf)) {
        if ((perf->refusal == EACCES || perf->refusal == EPERM) && perf->sees_kernel)
            perf->sees_kernel = false;
        else if (perf->refusal == ENOBUFS && perf->ring_size > SMALLEST_RING)
            perf->ring_size /= 2; /* the user's other rings count against the limit too */
        else
            break;
    }
    /* The program may be started again, and must not inherit the raised limit. */
    if (perf->refusal) setrlimit(RLIMIT_NOFILE, &descriptors);
    return perf;
}

void tl_perf_close(struct tl_perf *perf) {
    if (perf) tl_perf_refuse(perf, 0);
    tl_free(perf);
}

size_t tl_perf_locked_bytes(const struct tl_perf *perf) {
    return tl_cpus_count(&perf->cpus) * (perf->ring_size + perf->ring_size / 4 + 2 * page_size());
}

bool tl_perf_is_cramped(const struct tl_perf *perf) {
    return perf->ring_size < ORDINARY_RING;
}

char *tl_perf_obstacle(const struct tl_perf *perf) {
    size_t count = tl_cpus_count(&perf->cpus);
    if (perf->refusal == ENOBUFS)
        return tl_format(
            "perf events on %zu CPUs need %zu KiB of locked memory, which is more than is allowed", count,
            tl_perf_locked_bytes(perf) >> 10);
    if (perf->refusal == EMFILE)
        return tl_format("perf events on %zu CPUs need more descriptors than are allowed", count);
    return tl_format("perf_event_open is refused (%s)", strerror(perf->refusal));
}

char *tl_perf_remedy(const struct tl_perf *perf) {
    if (perf->refusal == ENOBUFS) return tl_strdup("raise ulimit -l or kernel.perf_event_mlock_kb");
    if (perf->refusal == EMFILE) return tl_strdup("raise ulimit -Hn");
    enum tl_perf_use use = perf->options.whole_system ? TL_PERF_WHOLE_SYSTEM : TL_PERF_OWN_SAMPLES;
    return tl_perf_try(use) ? tl_perf_advice(use, perf->refusal) : tl_strdup("see tickline doctor");
}

void tl_perf_wait(struct tl_perf *perf, int milliseconds) {
    if (poll(perf->polled.items, perf->polled.count, milliseconds) <= 0) return;
    TL_EACH (polled, &perf->polled)
        if (polled->revents & POLLHUP) polled->fd = -1;
}

void tl_perf_read(struct tl_perf *perf, uint64_t horizon_ns, tl_perf_records *records) {
    TL_EACH (ring, &perf->rings) tl_perf_ring_read(ring, horizon_ns, perf->has_duplicates, records);
    TL_EACH (record, records)
        if (record->kind == TL_PERF_EXIT)
            TL_EACH (ring, &perf->rings) tl_perf_ring_forget_thread(ring, record->tid);
}
