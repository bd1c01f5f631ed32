/* Turns an agent's request for patch plans into its answer. Processes that make the same request share their
 * plans. */
#ifndef TL_RECORDER_HOOKS_PLAN_REQUESTS_H
#define TL_RECORDER_HOOKS_PLAN_REQUESTS_H

#include "code/arguments/wanted.h"
#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/base/intern.h"
#include "recorder/hooks/hook_log.h"

struct tl_known_state {
    struct tl_hooked_file *file;
    struct tl_patch_state *state;
};

/* Set those before `files`, and zero the rest. */
struct tl_answerer {
    struct tl_filter *filter;
    uint32_t wraps; /* TL_WRAP_* */
    struct tl_hook_log *hook_log;
    bool undoable;
    bool counts_allocations;
    bool only_waits;
    const struct tl_arena_view *view;
    struct tl_wanted_values *values;

    struct tl_hooked_files files;
    TL_ARRAY(struct tl_known_state) states; /* agents know each by its index plus 1 */
    struct tl_intern by_request;
};

/* Appends nothing if the request makes no sense. */
void tl_answer_plan_request(struct tl_answerer *answerer, struct tl_cursor request, struct tl_buffer *answer);
void tl_answerer_release(struct tl_answerer *answerer);

#endif
