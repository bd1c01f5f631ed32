#include "guest/profiler/owner.h"

#include "guest/profiler/live.h"
#include "guest/profiler/threads.h"

#include <errno.h>
#include <string.h>

struct owned_hook {
    struct tl_hook hook;
    TL_ARRAY(struct tl_listener) listeners; /* one, or one for each function that a PLT entry may lead to */
    struct owned_hook *replaced; /* that of another function, in a library that was at this address before */
};

static uint64_t last_generation;
static bool profile_is_open[TL_MAX_PROFILES];

static struct owned_hook *hook_at(const struct tl_owner *owner, void *address) {
    return (struct owned_hook *)(uintptr_t)tl_map_get(&owner->hooks, (uintptr_t)address);
}

const struct tl_hook *tl_owner_find(const struct tl_owner *owner, void *address) {
    const struct owned_hook *owned = hook_at(owner, address);
    return owned ? &owned->hook : NULL;
}

static bool is_active(const struct owned_hook *owned) {
    return owned && owned->hook.activation % 2;
}

/* Meters of calls go first, so that a function's own entry is outside its cost. */
static void listen(struct tl_listener *listener) {
    struct tl_live_function *function = listener->function;
    struct tl_listener *_Atomic *link = &function->listeners;
    while (*link && listener->hook->meter) link = &(*link)->next;
    listener->next = *link;
    *link = listener;
    tl_live.listener_count++;
}

/* Makes a hook with its listeners, but does not activate it. */
static struct owned_hook *prepare(struct tl_owner *owner, void *address,
                                  struct tl_live_function *const *functions, size_t count) {
    struct owned_hook *earlier = hook_at(owner, address), *owned = earlier;
    if (!owned || strcmp(owned->hook.name, functions[0]->name) != 0) {
        owned = TL_NEW(struct owned_hook);
        owned->hook.profile = owner->profile;
        owned->hook.address = address;
        owned->hook.name = functions[0]->name;
        owned->replaced = earlier;
        tl_map_set(&owner->hooks, (uintptr_t)address, (uintptr_t)owned);
    }
    owned->listeners.count = 0;
    TL_EXTEND(&owned->listeners, count);
    for (size_t i = 0; i < count; i++) {
        /* Under a recorder, a function and its clones have one site between them. */
        struct tl_live_function *first = tl_engine_function(functions[i]->site);
        owned->listeners.items[i] =
            (struct tl_listener){.hook = &owned->hook, .function = first ? first : functions[i]};
    }
    return owned;
}

static void activate(struct owned_hook *owned, const struct tl_hook *model) {
    owned->hook.meter = model->meter;
    owned->hook.at_entry = model->at_entry;
    owned->hook.at_exit = model->at_exit;
    owned->hook.data = model->data;
    owned->hook.activation++;
    TL_EACH (listener, &owned->listeners) listen(listener);
}

/* Probes may use it until tl_threads_wait has returned. */
static void deactivate(struct owned_hook *owned) {
    TL_EACH (listener, &owned->listeners) {
        struct tl_listener *_Atomic *link = &listener->function->listeners;
        while (*link != listener) link = &(*link)->next;
        *link = listener->next;
        tl_live.listener_count--;
    }
    owned->hook.activation++;
}

int tl_owner_unhook(struct tl_owner *owner, void *address) {
    struct owned_hook *owned = hook_at(owner, address);
    if (!is_active(owned)) return -ENOENT;
    deactivate(owned);
    tl_engine_update();
    tl_threads_wait();
    return 0;
}

/* Whether the function is hooked. One whose library has gone is not. */
static bool is_taken(struct tl_owner *owner, void *address) {
    struct owned_hook *owned = hook_at(owner, address);
    if (!is_active(owned) || !owned->listeners.items[0].function->module->is_gone) return is_active(owned);
    deactivate(owned);
    tl_threads_wait();
    return false;
}

/* All that allocates comes first, so that no hook is left half made. */
struct hooking {
    struct tl_owner *owner;
    void *address;
    tl_live_functions functions;
    TL_ARRAY(struct owned_hook *) prepared;
};

static int prepare_one(void *context) {
    struct hooking *hooking = context;
    tl_live_functions *functions = &hooking->functions;
    const char *refusal = tl_engine_find(hooking->address, functions);
    if (is_taken(hooking->owner, hooking->address)) return -EEXIST;
    if (!refusal) tl_engine_plan(functions);
    TL_EACH (function, functions)
        if ((*function)->refusal) refusal = (*function)->refusal;
    if (refusal)
        hooking->owner->refusal = refusal;
    else
        TL_PUSH(&hooking->prepared,
                prepare(hooking->owner, hooking->address, functions->items, functions->count));
    return refusal ? -ENOTSUP : 0;
}

static int prepare_all(void *context) {
    struct hooking *hooking = context;
    tl_live_refresh();
    if (hooking->functions.count) tl_engine_plan(&hooking->functions);
    TL_EACH (function, &hooking->functions) {
        if ((*function)->refusal)
            hooking->owner->refusal = (*function)->refusal;
        else if (!is_taken(hooking->owner, (*function)->address))
            TL_PUSH(&hooking->prepared, prepare(hooking->owner, (*function)->address, function, 1));
    }
    return 0;
}

/* Returns how many it has hooked. */
static int activate_prepared(const struct hooking *hooking, const struct tl_hook *model) {
    int count = 0;
    /* A pattern may have found one function twice. */
    TL_EACH (owned, &hooking->prepared) {
        if ((*owned)->hook.activation % 2) continue;
        activate(*owned, model);
        count++;
    }
    const char *refusal = tl_engine_update();
    if (!refusal) return count;
    hooking->owner->refusal = refusal;
    TL_EACH (owned, &hooking->prepared)
        if (is_active(*owned)) deactivate(*owned);
    tl_engine_update();
    tl_threads_wait();
    return 0;
}

int tl_owner_hook(struct tl_owner *owner, void *address, const struct tl_hook *model) {
    struct hooking hooking = {owner, .address = address};
    int result = tl_engine_attempt(prepare_one, &hooking);
    if (!result && !activate_prepared(&hooking, model)) result = -ENOTSUP;
    TL_RELEASE(&hooking.functions);
    TL_RELEASE(&hooking.prepared);
    return result;
}

int tl_owner_hook_all(struct tl_owner *owner, const tl_live_functions *functions,
                      const struct tl_hook *model) {
    struct hooking hooking = {owner, .functions = *functions};
    int result = tl_engine_attempt(prepare_all, &hooking);
    if (!result) result = activate_prepared(&hooking, model);
    TL_RELEASE(&hooking.prepared);
    return result;
}

bool tl_owner_open(struct tl_owner *owner) {
    size_t slot = 0;
    while (slot < TL_MAX_PROFILES && profile_is_open[slot]) slot++;
    if (slot == TL_MAX_PROFILES) return false;
    profile_is_open[slot] = true;
    *owner = (struct tl_owner){.profile = &tl_profiles[slot], .refusal = ""};
    owner->profile->generation = ++last_generation;
    return true;
}

static void empty_profile(struct tl_call_profile *profile) {
    profile->generation = 0;
    tl_threads_wait();
    tl_shards_free(profile->first_shard);
    profile->first_shard = NULL;
    profile->last_shard = NULL;
}

void tl_owner_reset(struct tl_owner *owner) {
    empty_profile(owner->profile);
    owner->profile->generation = ++last_generation;
}

void tl_owner_close(struct tl_owner *owner) {
    for (size_t i = 0; i < owner->hooks.capacity; i++) {
        struct owned_hook *owned = (struct owned_hook *)(uintptr_t)owner->hooks.entries[i].value;
        if (is_active(owned)) deactivate(owned);
    }
    tl_engine_update();
    empty_profile(owner->profile);
    for (size_t i = 0; i < owner->hooks.capacity; i++) {
        struct owned_hook *owned = (struct owned_hook *)(uintptr_t)owner->hooks.entries[i].value;
        for (struct owned_hook *replaced = NULL; owned; owned = replaced) {
            replaced = owned->replaced;
            TL_RELEASE(&owned->listeners);
            tl_free(owned);
        }
    }
    tl_map_release(&owner->hooks);
    profile_is_open[owner->profile - tl_profiles] = false;
}
