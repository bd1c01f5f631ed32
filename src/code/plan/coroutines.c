#include "code/plan/coroutines.h"

#include "code/plan/future_state.h"
#include "code/plan/references.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/protocol/coroutine_intercepts.h"

#include <stdlib.h>

/* How rustc's two manglings write the closure that holds a function's body. */
static const char *const body_endings[] = {"::{{closure}}", "::{closure#0}"};

static bool is_async_panic(const char *symbol) {
    return strstr(symbol, "panic_const_async_fn_resumed");
}

/* Only a future's code can find that it was polled after its end. Before Rust 1.78 it had the message itself.
 */
static struct tl_reference_search future_search(struct tl_module *module) {
    return (struct tl_reference_search){module, is_async_panic, .text = "`async fn` resumed after "};
}

static bool is_rust_closure(const struct tl_function *function) {
    const char *symbol = function->symbol_count && !function->is_cold ? function->symbols[0] : "";
    return tl_starts_with(symbol, "_RNC") || strstr(symbol, "$u7b$$u7b$closure$u7d$$u7d$17h");
}

/* 0 if it polls no future, or none whose state can be found. */
static uint32_t poll_tag(struct tl_reference_search *search, const struct tl_function *function) {
    unsigned argument = 0;
    uint64_t offset = 0;
    if (!is_rust_closure(function) ||
        !tl_find_future_state(search->module, function->start, function->end, &argument, &offset) ||
        offset > TL_POLL_OFFSET_MASK || !tl_function_refers_to(search, function))
        return 0;
    return TL_INTERCEPT_POLL | (argument ? TL_POLL_BY_SECOND_ARGUMENT : 0) | (uint32_t)offset;
}

/* The name of the function whose body the closure may be, or NULL. */
static char *owner_name(const struct tl_function *closure) {
    char *name = tl_symbol_name(closure->symbols[0]);
    for (size_t i = 0; i < TL_COUNT(body_endings); i++) {
        if (!tl_ends_with(name, body_endings[i])) continue;
        name[strlen(name) - strlen(body_endings[i])] = '\0';
        if (!tl_ends_with(name, "}")) return name;
    }
    tl_free(name);
    return NULL;
}

/* A future is made by copying. Before Rust 1.67 it was wrapped too, and a large one needed its stack probed.
 */
static bool does_work(const char *symbol) {
    return strcmp(symbol, "memcpy") != 0 && !strstr(symbol, "from_generator") &&
           !strstr(symbol, "probestack");
}

struct futures {
    struct tl_module *module;
    struct tl_intern names; /* of owners that a pattern has chosen: one of the following */
    TL_ARRAY(struct tl_match) polls;
};

enum { IS_ASYNC = 1, HAS_ASYNC_BLOCK };

static void find_polls(struct tl_filter *filter, const char *loaded_as, struct futures *futures) {
    struct tl_reference_search search = future_search(futures->module);
    const struct tl_functions *functions = tl_module_functions(futures->module);
    for (uint32_t i = 0; i < functions->count; i++) {
        const struct tl_function *function = &functions->items[i];
        char *name = is_rust_closure(function) && tl_filter_may_choose(filter, function->symbols[0])
                         ? owner_name(function)
                         : NULL;
        struct tl_match match = {.function = i};
        if (name && poll_tag(&search, function) &&
            tl_filter_match_name(filter, futures->module, loaded_as, name, &match)) {
            TL_PUSH(&futures->polls, match);
            tl_intern_set(&futures->names, tl_text_key(name), IS_ASYNC);
        }
        tl_free(name);
    }
    tl_reference_search_release(&search);
}

static uint64_t kind_of(const struct futures *futures, const char *symbol) {
    char *name = tl_symbol_name(symbol ? symbol : "");
    uint64_t kind = tl_intern_get(&futures->names, tl_text_key(name));
    tl_free(name);
    return kind;
}

/* A function that does more than fill in a future is an ordinary one, with an async block in it. */
static void find_ordinary_owners(struct futures *futures, const struct tl_matches *matches) {
    struct tl_reference_search search = {futures->module, .is_wanted = does_work};
    TL_EACH (match, matches) {
        if (!kind_of(futures, match->symbol) ||
            !tl_function_refers_to(&search, &tl_module_functions(futures->module)->items[match->function]))
            continue;
        char *name = tl_symbol_name(match->symbol);
        tl_intern_set(&futures->names, tl_text_key(name), HAS_ASYNC_BLOCK);
        tl_free(name);
    }
    tl_reference_search_release(&search);
}

static int by_function(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_match *)left)->function, ((const struct tl_match *)right)->function);
}

void tl_match_futures(struct tl_filter *filter, struct tl_module *module, const char *loaded_as,
                      struct tl_matches *matches) {
    struct futures futures = {.module = module};
    if (!tl_filter_wants_any(filter) || !tl_module_has_symbol_with(futures.module, "rust_eh_personality"))
        return;
    find_polls(filter, loaded_as, &futures);
    if (futures.polls.count) find_ordinary_owners(&futures, matches);
    struct tl_matches chosen = {0};
    struct tl_map polls = {0};
    TL_EACH (poll, &futures.polls) {
        if (kind_of(&futures, poll->symbol) != IS_ASYNC) continue;
        TL_PUSH(&chosen, *poll);
        tl_map_set(&polls, poll->function, 1);
    }
    TL_EACH (match, matches)
        if (!polls.count ||
            (!tl_map_get(&polls, match->function) && kind_of(&futures, match->symbol) != IS_ASYNC))
            TL_PUSH(&chosen, *match);
    TL_SORT(&chosen, by_function);
    TL_RELEASE(matches);
    *matches = chosen;
    tl_map_release(&polls);
    tl_intern_release(&futures.names);
    TL_RELEASE(&futures.polls);
}

static void mark_polls(struct tl_wish_list *list) {
    struct tl_reference_search search = future_search(list->planner->module);
    TL_EACH (wish, &list->wishes)
        if (wish->site)
            wish->coroutine = poll_tag(&search, &tl_module_functions(search.module)->items[wish->function]);
    tl_reference_search_release(&search);
}

static bool is_zone_edge(const char *symbol) {
    return strcmp(symbol, "tickline_scope_enter_at") == 0 || strcmp(symbol, "tickline_scope_leave_at") == 0;
}

/* Knows a coroutine's resume function by gcc's and clang's names for it. A copy that takes other arguments
 * has a longer name. */
static bool resumes_coroutine(const struct tl_function *function) {
    for (uint32_t i = 0; i < function->symbol_count; i++) {
        const char *symbol = function->symbols[i];
        if (tl_ends_with(symbol, ".actor") || tl_ends_with(symbol, ".resume") ||
            (!function->is_cold && strstr(symbol, ".actor.lto_priv.")))
            return true;
    }
    return false;
}

void tl_wish_coroutines(struct tl_wish_list *list) {
    struct tl_module *module = list->planner->module;
    mark_polls(list);
    if (!tl_module_has_symbol_with(module, "tickline_scope_enter_at") ||
        !(tl_module_has_symbol_with(module, ".actor") || tl_module_has_symbol_with(module, ".resume")))
        return;
    struct tl_reference_search search = {module, .is_wanted = is_zone_edge};
    const struct tl_functions *functions = tl_module_functions(module);
    for (uint32_t i = 0; i < functions->count; i++) {
        if (!resumes_coroutine(&functions->items[i]) || !tl_function_refers_to(&search, &functions->items[i]))
            continue;
        struct tl_wish *wish = tl_wish_for(list, i);
        if (!wish) continue;
        wish->coroutine = TL_INTERCEPT_CONTINUE;
        wish->follow = true; /* there is no second chance */
    }
    tl_reference_search_release(&search);
}
