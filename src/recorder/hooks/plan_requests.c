#include "recorder/hooks/plan_requests.h"

#include "code/plan/coroutines.h"
#include "code/plan/inline_calls.h"
#include "code/plan/instruction.h"
#include "code/plan/system_calls.h"
#include "code/plan/wraps.h"
#include "core/base/compiler.h"
#include "core/base/text.h"
#include "core/ring/escape.h"
#include "recorder/stacks/stubs.h"

#include <unistd.h>

/* One module of the process that asks. */
struct asked {
    struct tl_hooked_file *file; /* NULL if it is unusable */
    uint32_t state, new_state;
    bool running;
    bool is_old; /* loaded before an attach, so its mappings must be left as they were */
    bool is_alone;
};

struct matching {
    struct tl_answerer *answerer;
    struct tl_hooked_file *file;
    struct tl_map sites; /* by source function */
};

/* A function shares its site with its clones, unless values are kept, which each finds in its own way. */
static uint32_t site_for(void *context, const struct tl_match *match) {
    struct matching *matching = context;
    struct tl_answerer *answerer = matching->answerer;
    struct tl_module *module = matching->file->planner->module;
    uint32_t original = tl_module_functions(module)->items[match->function].original;
    bool keeps_values = tl_wanted_concerns(answerer->values, match->function);
    uint32_t site = keeps_values ? 0 : (uint32_t)tl_map_get(&matching->sites, original);
    if (!site) site = tl_hook_log_add_site(answerer->hook_log, matching->file, match);
    if (!site) return 0;
    if (keeps_values)
        tl_wanted_publish(answerer->values, answerer->view, module, match->function, site);
    else
        tl_map_set(&matching->sites, original, site);
    if (match->function != original) tl_hook_log_add_clone(answerer->hook_log, site, match->function);
    return site;
}

static void wish_for_new_module(struct tl_answerer *answerer, struct tl_hooked_file *file,
                                struct tl_wish_list *list) {
    if (file->has_wishes) {
        TL_EACH (wish, &file->wishes) *tl_wish_for(list, wish->function) = *wish;
        return;
    }
    struct tl_matches matches = {0};
    tl_filter_match(answerer->filter, file->planner->module, file->loaded_as, false, &matches);
    tl_match_futures(answerer->filter, file->planner->module, file->loaded_as, &matches);
    struct matching matching = {answerer, .file = file};
    tl_wanted_match(answerer->values, file->planner->module, file->loaded_as);
    tl_wish_matches(list, &matches, site_for, &matching);
    tl_map_release(&matching.sites);
    TL_RELEASE(&matches);
    const struct tl_module *module = file->planner->module;
    if (!answerer->only_waits || module->is_static || tl_module_is_runtime(module))
        tl_wish_support(list, true);
    if (!answerer->only_waits) tl_wish_coroutines(list);
    if (answerer->wraps & TL_WRAP_CALLS) tl_wish_system_calls(list, tl_filter_wants_any(answerer->filter));
    if (answerer->counts_allocations) tl_wish_allocation_counts(list);
    tl_wish_wraps(list, answerer->wraps);
    tl_wish_inline_intercepts(list);
    if (answerer->wraps & TL_WRAP_PAGES && tl_changes_pages_inline(list))
        answerer->view->arena->pages_change_unseen = true;
    if (answerer->wraps & TL_WRAP_IO && tl_closes_descriptors_inline(list))
        answerer->view->arena->closes_unseen = true;
    if (!tl_filter_wants_any(answerer->filter)) tl_wish_bare_allocators(list);
    TL_EACH (wish, &list->wishes) TL_PUSH(&file->wishes, *wish);
    file->has_wishes = true;
    if (file->is_held_briefly) tl_module_close_files(file->planner->module);
}

static bool take_struct(struct tl_cursor *cursor, void *to, size_t size) {
    const uint8_t *bytes = tl_take(cursor, size);
    if (bytes) memcpy(to, bytes, size);
    return bytes;
}

static void read_module(struct tl_answerer *answerer, uint32_t pid, struct tl_cursor *request,
                        struct asked *asked, struct tl_wish_list *list) {
    struct tl_request_module module = {.state = TL_PATCH_STATE_UNUSABLE};
    take_struct(request, &module, sizeof module);
    struct tl_cursor path = tl_take_cursor(request, module.path_size);
    struct tl_hooked_file *file = NULL;
    if (!module.state) {
        file = tl_hooked_file_find(&answerer->files, pid, &module, tl_take_c_string(&path));
    } else if (module.state <= answerer->states.count) {
        file = answerer->states.items[module.state - 1].file;
        list->state = answerer->states.items[module.state - 1].state;
    }
    *asked = (struct asked){.new_state = TL_PATCH_STATE_UNUSABLE};
    if (!file || !file->planner) return;
    *asked = (struct asked){file, module.state, module.state, module.running, module.old_address != 0, false};
    list->planner = file->planner;
    if (!module.state) wish_for_new_module(answerer, file, list);
}

/* Making just a part of a segment writable would split its mapping for good. */
static void widen_windows(struct tl_plan *plan, const struct tl_module *module) {
    uint64_t page = (uint64_t)getpagesize();
    struct tl_window *windows = (struct tl_window *)tl_plan_windows(plan);
    for (struct tl_window *window = windows; window < windows + plan->window_count; window++) {
        TL_EACH (segment, &module->segments) {
            uint64_t start = segment->address & -page,
                     end = TL_ROUND_UP(segment->address + segment->size, page);
            if (segment->executable && start <= window->address && window->address + window->size <= end)
                *window = (struct tl_window){start, end - start};
        }
    }
}

static uint32_t plan_module(struct tl_answerer *answerer, const struct asked *asked,
                            struct tl_wish_list *list) {
    struct tl_plan_request request = {list->state,
                                      list->wishes.items,
                                      list->wishes.count,
                                      asked->running,
                                      answerer->undoable,
                                      asked->is_alone,
                                      answerer->wraps & (TL_WRAP_HEAP | TL_WRAP_WAITS)};
    struct tl_patch_state *state = tl_planner_plan(list->planner, &request);
    if (asked->is_old) widen_windows(state->plan, list->planner->module);
    TL_EACH (refusal, &state->refusals)
        tl_hook_log_add_refusal(answerer->hook_log, asked->file, tl_wish_for(list, refusal->function)->site,
                                refusal);
    TL_EACH (function, &state->leaky)
        tl_hook_log_add_leak(answerer->hook_log, tl_wish_for(list, *function)->site);
    TL_PUSH(&answerer->states, (struct tl_known_state){asked->file, state});
    return (uint32_t)answerer->states.count;
}

/* Returns the state that the wishes lead to. */
static uint32_t find_or_plan(struct tl_answerer *answerer, const struct asked *asked,
                             struct tl_wish_list *list) {
    struct tl_buffer wished = {0};
    TL_EACH (wish, &list->wishes) {
        tl_put_u32(&wished, wish->function);
        tl_put_u8(&wished, wish->follow);
    }
    struct tl_key key = {{(uintptr_t)asked->file, asked->file->pins, asked->state,
                          asked->is_alone * 4U + asked->running * 2U + asked->is_old},
                         {tl_key_bytes(wished.bytes, wished.size)}};
    uint32_t state = (uint32_t)tl_intern_get(&answerer->by_request, key);
    if (!state) {
        state = plan_module(answerer, asked, list);
        tl_intern_set(&answerer->by_request, key, state);
    }
    tl_buffer_release(&wished);
    return state;
}

static void put_module(const struct asked *asked, const struct tl_wish_list *list, struct tl_buffer *answer) {
    struct tl_answer_module module = {.state = asked->new_state};
    const struct tl_plan *plan = asked->file && asked->new_state != asked->state ? list->state->plan : NULL;
    if (plan) module.plan_size = (uint32_t)tl_plan_size(plan);
    tl_put(answer, &module, sizeof module);
    if (plan) tl_put(answer, plan, module.plan_size);
}

static char *describe_escape(const struct tl_wish_list *targeted, const struct tl_tail_outcome *outcome) {
    const char *fault = outcome->list ? tl_patch_state_fault(outcome->list->state, outcome->function) : NULL;
    if (!outcome->list)
        return tl_format("a tail call leads through %s to code that cannot be found or decoded",
                         targeted->planner->module->name);
    struct tl_planner *planner = outcome->list->planner;
    char *name =
        tl_function_name(planner->module, &tl_planner_survey(planner)->functions->items[outcome->function]);
    bool was_late = fault && outcome->list->state->plan->running && !strcmp(fault, TL_NO_ROOM);
    char *text = tl_format("a tail call leads to %s, whose exits cannot be patched: %s%s", name,
                           fault ? fault : "it has another patch already",
                           was_late ? " while threads may be in it; hook it too" : "");
    tl_free(name);
    return text;
}

/* Returns the `target` of a struct tl_mail_answer. */
static uint32_t classify(struct tl_answerer *answerer, const struct tl_process_wishes *process,
                         struct tl_wish_list *targeted, uint64_t address) {
    if (!targeted->planner) return TL_LOST_BY(TL_ESCAPE_UNPLANNED);
    struct tl_tail_outcome outcome = tl_wished_outcome(process, targeted, address);
    if (outcome.target != TL_TARGET_LOST) return outcome.target;
    if (outcome.may_be_called) return TL_LOST_BY(TL_ESCAPE_CALLABLE);
    return TL_LOST_BY(tl_hook_log_add_escape(answerer->hook_log, describe_escape(targeted, &outcome)));
}

static void note_placements(const struct tl_answerer *answerer, uint32_t pid, struct tl_cursor request) {
    for (struct tl_placed_area placed; take_struct(&request, &placed, sizeof placed);)
        if (placed.state && placed.state <= answerer->states.count)
            tl_stubs_expect(pid, placed.start, answerer->states.items[placed.state - 1].state->plan,
                            placed.bias);
}

void tl_answer_plan_request(struct tl_answerer *answerer, struct tl_cursor request,
                            struct tl_buffer *answer) {
    struct tl_mail_request header;
    if (!take_struct(&request, &header, sizeof header) || header.target_module > header.module_count ||
        header.module_count > request.left / sizeof(struct tl_request_module))
        return;
    if (!header.module_count) note_placements(answerer, header.pid, request);
    size_t count = header.module_count;
    struct asked *asked = tl_alloc(count + 1, sizeof *asked);
    struct tl_wish_list *lists = tl_alloc(count + 1, sizeof *lists);
    struct tl_process_wishes process = {lists, count};
    for (size_t i = 0; i < count; i++) read_module(answerer, header.pid, &request, &asked[i], &lists[i]);

    struct tl_wish_list *targeted = &lists[header.target_module ? header.target_module - 1 : count];
    if (targeted->planner) tl_wish_target(&process, targeted, header.target);
    if (answerer->wraps & TL_WRAP_HEAP) tl_wish_new_handlers(&process);
    tl_wish_tail_calls(&process);
    for (size_t i = 0; i < count; i++) {
        if (!asked[i].file || (asked[i].state && !lists[i].wishes.count)) continue;
        asked[i].is_alone = header.is_alone;
        asked[i].new_state = find_or_plan(answerer, &asked[i], &lists[i]);
        lists[i].state = answerer->states.items[asked[i].new_state - 1].state;
    }

    uint32_t target = classify(answerer, &process, targeted, header.target);
    tl_put(answer, &(struct tl_mail_answer){.target = target}, sizeof(struct tl_mail_answer));
    for (size_t i = 0; i < count; i++) {
        put_module(&asked[i], &lists[i], answer);
        tl_wish_list_release(&lists[i]);
    }
    tl_free(asked);
    tl_free(lists);
}

void tl_answerer_release(struct tl_answerer *answerer) {
    tl_stubs_expect_none();
    TL_EACH (known, &answerer->states) tl_patch_state_free(known->state);
    TL_RELEASE(&answerer->states);
    tl_intern_release(&answerer->by_request);
    tl_hooked_files_release(&answerer->files);
}
