#include "profiler/owner.h"

#include "profiler/live.h"
#include "profiler/threads.h"

#include <errno.h>

struct owned_hook {
    struct tl_hook hook;
    TL_ARRAY(struct tl_listener) listeners; /* one, or one for each function that a PLT entry may lead to */
};

static uint64_t last_edition;
static bool book_is_open[TL_MAX_BOOKS];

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

static struct owned_hook *activate(struct tl_owner *owner, void *address,
                                   struct tl_live_function *const *functions, size_t count,
                                   const struct tl_hook *model) {
    struct owned_hook *owned = hook_at(owner, address);
    if (!owned) {
        owned = TL_NEW(struct owned_hook);
        owned->hook.book = owner->book;
        owned->hook.address = address;
        owned->hook.name = functions[0]->name;
        tl_map_set(&owner->hooks, (uintptr_t)address, (uintptr_t)owned);
    }
    owned->hook.meter = model->meter;
    owned->hook.at_entry = model->at_entry;
    owned->hook.at_exit = model->at_exit;
    owned->hook.data = model->data;
    owned->hook.activation++;
    owned->listeners.count = 0;
    TL_EXTEND(&owned->listeners, count);
    for (size_t i = 0; i < count; i++) {
        /* Under a recorder, a function and its clones have one site between them. */
        struct tl_live_function *first = tl_engine_function(functions[i]->site);
        owned->listeners.items[i] =
            (struct tl_listener){.hook = &owned->hook, .function = first ? first : functions[i]};
        listen(&owned->listeners.items[i]);
    }
    return owned;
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

int tl_owner_hook(struct tl_owner *owner, void *address, const struct tl_hook *model) {
    if (is_active(hook_at(owner, address))) return -EEXIST;
    tl_live_functions functions = {0};
    const char *refusal = tl_engine_find(address, &functions);
    if (!refusal) tl_engine_plan(&functions);
    TL_EACH (function, &functions)
        if ((*function)->refusal) refusal = (*function)->refusal;
    if (!refusal) {
        activate(owner, address, functions.items, functions.count, model);
        refusal = tl_engine_update();
        if (refusal) tl_owner_unhook(owner, address);
    }
    TL_RELEASE(&functions);
    if (refusal) owner->refusal = refusal;
    return refusal ? -ENOTSUP : 0;
}

int tl_owner_hook_all(struct tl_owner *owner, const tl_live_functions *functions,
                      const struct tl_hook *model) {
    TL_ARRAY(struct owned_hook *) hooked = {0};
    if (functions->count) tl_engine_plan(functions);
    TL_EACH (function, functions) {
        void *address = tl_live_address(*function);
        if ((*function)->refusal)
            owner->refusal = (*function)->refusal;
        else if (!is_active(hook_at(owner, address)))
            TL_PUSH(&hooked, activate(owner, address, function, 1, model));
    }
    const char *refusal = tl_engine_update();
    int count = refusal ? 0 : (int)hooked.count;
    if (refusal) {
        owner->refusal = refusal;
        TL_EACH (owned, &hooked) deactivate(*owned);
        tl_engine_update();
        tl_threads_wait();
    }
    TL_RELEASE(&hooked);
    return count;
}

bool tl_owner_open(struct tl_owner *owner) {
    size_t slot = 0;
    while (slot < TL_MAX_BOOKS && book_is_open[slot]) slot++;
    if (slot == TL_MAX_BOOKS) return false;
    book_is_open[slot] = true;
    *owner = (struct tl_owner){.book = &tl_books[slot], .refusal = ""};
    owner->book->edition = ++last_edition;
    return true;
}

static void empty_book(struct tl_book *book) {
    book->edition = 0;
    tl_threads_wait();
    tl_pages_free(book->first_page);
    book->first_page = NULL;
    book->last_page = NULL;
}

void tl_owner_reset(struct tl_owner *owner) {
    empty_book(owner->book);
    owner->book->edition = ++last_edition;
}

void tl_owner_close(struct tl_owner *owner) {
    for (size_t i = 0; i < owner->hooks.capacity; i++) {
        struct owned_hook *owned = (struct owned_hook *)(uintptr_t)owner->hooks.entries[i].value;
        if (is_active(owned)) deactivate(owned);
    }
    tl_engine_update();
    empty_book(owner->book);
    for (size_t i = 0; i < owner->hooks.capacity; i++) {
        struct owned_hook *owned = (struct owned_hook *)(uintptr_t)owner->hooks.entries[i].value;
        if (owned) TL_RELEASE(&owned->listeners);
        tl_free(owned);
    }
    tl_map_release(&owner->hooks);
    book_is_open[owner->book - tl_books] = false;
}
