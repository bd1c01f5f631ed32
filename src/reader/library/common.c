#include "reader/library/common.h"

#include "core/capture/import.h"
#include "reader/import/syscap/source_facts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The public enums have the format's values, so they need no conversion. */
#define SAME(ours, theirs)                                                                                   \
    _Static_assert((int)(ours) == (int)(theirs), "the public enum must follow the format's")
SAME(TL_STACK_FRAME_INLINED, TICKLINE_STACK_INLINED);
SAME(TL_STACK_FRAME_KERNEL, TICKLINE_STACK_KERNEL);
SAME(TL_STACK_FRAME_JIT, TICKLINE_STACK_JIT);
SAME(TL_COUNTER_REAL, TICKLINE_NUMBER_REAL);
SAME(TL_SWITCH_PREEMPTED, TICKLINE_OFF_CPU_PREEMPTED);
SAME(TL_ALLOCATION_ACTIONS - 1, TICKLINE_FREED_IF_LIVE);
SAME(TL_LOSS_WRONG_TIME, TICKLINE_LOSS_WRONG_TIME);
SAME(TL_LOG_ERROR, TICKLINE_LOG_ERROR);
SAME(TL_VALUE_UNREADABLE, TICKLINE_VALUE_UNREADABLE);
SAME(TL_VALUE_IS_UNFINISHED, TICKLINE_VALUE_IS_UNFINISHED);
SAME(TL_VALUE_IS_MISSING, TICKLINE_VALUE_IS_MISSING);
SAME(TL_VALUE_IS_CUT, TICKLINE_VALUE_IS_CUT);
SAME(TL_GC_SWEEP, TICKLINE_GC_SWEEP);
SAME(TL_IO_SYNC, TICKLINE_IO_SYNC);

enum { MAX_STRUCT_SIZE = 4096 };

#define OUT_OF_MEMORY "out of memory"

/* Not thread-local storage, for the reason in core/base/attempt.c. */
static pthread_key_t error_key;
static bool has_error_key;
static atomic_bool has_lacked_error;

static void make_error_key(void) {
    has_error_key = !pthread_key_create(&error_key, free);
}

static struct tl_error *own_error(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_error_key);
    return has_error_key ? pthread_getspecific(error_key) : NULL;
}

struct tl_error *tl_public_error(void) {
    struct tl_error *error = own_error();
    if (error) return error;
    int saved = errno;
    error = has_error_key ? calloc(1, sizeof *error) : NULL;
    if (error && pthread_setspecific(error_key, error)) {
        free(error);
        error = NULL;
    }
    if (!error) has_lacked_error = true;
    errno = saved;
    return error;
}

const char *tickline_capture_error(void) {
    const struct tl_error *error = own_error();
    return error ? error->message : has_lacked_error ? OUT_OF_MEMORY : "";
}

int tl_public_attempt(struct tl_public_object *object, int (*work)(void *context), void *context) {
    int result = object && !object->has_failed ? tl_attempt(&object->pool, work, context) : -ENOMEM;
    if (result != -ENOMEM) return result;
    if (object) {
        tl_pool_release(&object->pool);
        object->has_failed = true;
    }
    return TL_REFUSE(ENOMEM, OUT_OF_MEMORY);
}

int tl_take_sized(void *ours, size_t size, const void *theirs, const char *what) {
    memset(ours, 0, size);
    if (!theirs) return 0;
    size_t given = *(const size_t *)theirs;
    if (given < sizeof given || given > MAX_STRUCT_SIZE)
        return TL_REFUSE(EINVAL, "the size of a %s is %zu; set it to the struct's sizeof", what, given);
    for (size_t i = size; i < given; i++)
        if (((const uint8_t *)theirs)[i])
            return TL_REFUSE(E2BIG, "a %s uses fields that need a newer libtickline-capture", what);
    memcpy(ours, theirs, TL_MIN(size, given));
    return 0;
}

bool tl_is_internal_key(const char *key) {
    return strcmp(key, TL_IMPORT_DAMAGE_KEY) == 0 || strcmp(key, TL_SYSCAP_ORDER_KEY) == 0;
}

const char *tickline_record_kind_name(tickline_record_kind kind) {
    static const char *const names[] = {
        NULL,        "metadata",  "process",   "thread",      "counter definition",
        "warning",   "refusal",   "loss",      "span",        "sample",
        "off CPU",   "map",       "JIT map",   "counter set", "allocation",
        "log",       "file",      "value",     "instant",     "frame mark",
        "span name", "GC phase",  "heap size", "IO",          "exit",
        "fork",      "overlay",   "trace",     "D-Bus",       "wait",
        "wake",      "contention"};
    _Static_assert(TL_COUNT(names) == TICKLINE_RECORD_CONTENTION + 1, "a name for each kind");
    return (size_t)kind < TL_COUNT(names) ? names[kind] : NULL;
}

const tickline_jit_entry *tickline_jit_map_entry(const tickline_record *record, size_t position) {
    bool exists = record && record->kind == TICKLINE_RECORD_JIT_MAP && position < record->jit_map.count;
    return exists ? &record->jit_map.entries[position] : NULL;
}

const tickline_counter_value *tickline_counter_set_value(const tickline_record *record, size_t position) {
    bool exists =
        record && record->kind == TICKLINE_RECORD_COUNTER_SET && position < record->counter_set.count;
    return exists ? &record->counter_set.values[position] : NULL;
}
