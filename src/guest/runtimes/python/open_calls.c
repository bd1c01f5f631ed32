#include "guest/runtimes/python/open_calls.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"

#include <pthread.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

struct call {
    tickline_runtime *runtime;
    PyObject *code;
};

static __thread struct calls {
    struct call *items;
    size_t depth, capacity;
    size_t unkept; /* the innermost, for which there was no memory */
} calls __attribute__((tls_model("initial-exec")));

static pthread_key_t thread_end;

static void release(void *unused) {
    (void)unused;
    if (calls.items) tl_pages_unmap(calls.items, calls.capacity * sizeof *calls.items);
    calls = (struct calls){0};
}

static void forget_in_child(void) {
    calls.depth = calls.unkept = 0;
}

bool tl_open_calls_start(void) {
    return !pthread_key_create(&thread_end, release) && !pthread_atfork(NULL, NULL, forget_in_child);
}

static bool grow(void) {
    size_t capacity = TL_MAX(2 * calls.capacity, FIRST_CAPACITY), depth = calls.depth;
    struct call *items = tl_pages_map(capacity * sizeof *items);
    if (!items) return false;
    if (depth) memcpy(items, calls.items, depth * sizeof *items);
    release(NULL);
    calls = (struct calls){items, depth, capacity, 0};
    pthread_setspecific(thread_end, items);
    return true;
}

void tl_open_calls_enter(tickline_runtime *runtime, PyObject *code) {
    if (TL_UNLIKELY(calls.depth == calls.capacity) && (calls.unkept || !grow())) {
        calls.unkept++;
        return;
    }
    calls.items[calls.depth++] = (struct call){runtime, code};
    tickline_method_enter(runtime, code);
}

/* If a signal handler raises as a function begins, Python tells of its end alone. */
void tl_open_calls_leave(PyObject *code, tickline_leave_reason how) {
    if (TL_UNLIKELY(calls.unkept)) {
        calls.unkept--;
        return;
    }
    size_t depth = calls.depth;
    while (depth && calls.items[depth - 1].code != code) depth--;
    if (!depth) return;
    calls.depth = --depth;
    tickline_method_leave(calls.items[depth].runtime, code, how);
}

void tl_open_calls_leave_all(void) {
    calls.unkept = 0;
    while (calls.depth) tl_open_calls_leave(calls.items[calls.depth - 1].code, TICKLINE_RETURNED);
}
