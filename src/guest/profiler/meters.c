/* The public functions of a meter. */
#include "core/protocol/meters.h"
#include "core/base/compiler.h"
#include "guest/profiler/live.h"
#include "guest/profiler/owner.h"
#include "guest/profiler/readings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static tickline_meter *make(tickline_meter model) {
    tl_local.muted++;
    tickline_meter *meter = malloc(sizeof *meter);
    tl_local.muted--;
    if (meter) *meter = model;
    return meter;
}

static tickline_meter *fail(int code) {
    errno = code;
    return NULL;
}

tickline_meter *tickline_meter_new(uint64_t (*read)(void *data), void *data) {
    return read ? make((tickline_meter){TL_METER_OWN, "", .read = read, .data = data}) : fail(EINVAL);
}

/* The C library's function may be hooked or replaced. */
tickline_meter *tickline_meter_new_wall_clock(void) {
    tickline_meter meter = {.kind = TL_METER_WALL, .unit = "ns"};
    tl_local.muted++;
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (vdso) *(void **)&meter.read_clock = dlsym(vdso, "__vdso_clock_gettime");
    tl_local.muted--;
    return make(meter);
}

tickline_meter *tickline_meter_new_cycles(void) {
    return make((tickline_meter){.kind = TL_METER_CYCLES, .unit = "cycles"});
}

tickline_meter *tickline_meter_new_busy_cycles(void) {
    tl_engine_lock();
    int fd = tl_live_may_call(SYS_perf_event_open) ? tl_busy_cycles_open() : -1;
    tl_engine_unlock();
    if (fd < 0) return fail(ENOTSUP);
    close(fd);
    return make((tickline_meter){.kind = TL_METER_BUSY_CYCLES, .unit = "cycles"});
}

tickline_meter *tickline_meter_new_cpu_time(void) {
    return make((tickline_meter){.kind = TL_METER_CPU, .unit = "ns"});
}

tickline_meter *tickline_meter_new_user_time(void) {
    return make((tickline_meter){.kind = TL_METER_USER, .unit = "ns"});
}

tickline_meter *tickline_meter_new_calls(void *const *functions, size_t count) {
    tickline_meter *meter = make((tickline_meter){.kind = TL_METER_CALLS, .unit = "calls"});
    if (!meter) return NULL;
    tl_engine_lock();
    meter->counted = calloc(1, sizeof *meter->counted);
    int result = -ENOMEM;
    if (meter->counted) result = tl_owner_open(meter->counted) ? 0 : -EMFILE;
    if (!result) meter->profile = meter->counted->profile;
    tl_engine_unlock();
    if (count && !functions) result = -EINVAL;
    for (size_t i = 0; i < count && (!result || result == -EEXIST); i++)
        result = tickline_meter_add_function(meter, functions[i]);
    if (!result || result == -EEXIST) return meter;
    tickline_meter_free(meter);
    return fail(-result);
}

tickline_meter *tickline_meter_new_allocations(void) {
    static const char *const names[] = {TL_ALLOCATING_FUNCTIONS};
    void *functions[TL_COUNT(names)];
    size_t count = 0;
    tl_local.muted++;
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if ((functions[count] = dlsym(RTLD_DEFAULT, names[i]))) count++;
    tl_local.muted--;
    tickline_meter *meter = tickline_meter_new_calls(functions, count);
    if (meter) meter->unit = "allocations";
    return meter;
}

int tickline_meter_add_function(tickline_meter *meter, void *function) {
    if (!meter || !meter->counted || !function) return -EINVAL;
    tl_engine_lock();
    int result = tl_owner_hook(meter->counted, function, &(struct tl_hook){0});
    tl_engine_unlock();
    return result;
}

void tickline_meter_free(tickline_meter *meter) {
    if (!meter) return;
    tl_engine_lock();
    if (meter->profile) tl_owner_close(meter->counted);
    free(meter->counted);
    free(meter);
    tl_engine_unlock();
}

uint64_t tickline_meter_read(tickline_meter *meter) {
    struct tl_thread *thread = tl_local.thread ? tl_local.thread : tl_thread_start();
    return meter && thread ? tl_meter_read(meter, thread) : 0;
}

uint64_t tickline_meter_total(tickline_meter *meter) {
    uint64_t total = 0;
    for (const struct tl_shard *shard = meter && meter->profile ? meter->profile->first_shard : NULL; shard;
         shard = shard->next)
        total += shard->count;
    return total;
}

const char *tickline_meter_unit(const tickline_meter *meter) {
    return meter ? meter->unit : "";
}
