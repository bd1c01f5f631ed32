#include "recorder/preload/environment.h"

#include "core/base/seccomp.h"
#include "core/base/text.h"
#include "recorder/preload/guest_libraries.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

/* The LD_PRELOAD that the loader would obey so far; "" if there is none. */
static const char *other_preloads(const struct tl_environment *environment) {
    const char *value = "";
    TL_EACH (entry, &environment->entries)
        if (tl_starts_with(*entry, PRELOAD)) value = *entry + strlen(PRELOAD);
    return value;
}

static int add_preload(struct tl_environment *environment, struct tl_error *error) {
    char *path = NULL;
    int result = tl_guest_library_find(TL_AGENT_FILE, "agent", &path, &environment->agent_fd, error);
    if (result) return result;
    const char *others = other_preloads(environment);
    environment->preload = tl_format(PRELOAD "%s%s%s", path, *others ? ":" : "", others);
    tl_free(path);
    TL_PUSH(&environment->entries, environment->preload);
    return 0;
}

void tl_environment_spell_arena(int arena_id, char value[TL_ARENA_VALUE_SIZE]) {
    snprintf(value, TL_ARENA_VALUE_SIZE, "%d,%" PRIu64, arena_id, tl_seccomp_filter_count());
}

int tl_environment_make(struct tl_environment *environment, int arena_id, bool with_agent,
                        const struct tl_runtimes *runtimes, struct tl_error *error) {
    char value[TL_ARENA_VALUE_SIZE];
    tl_environment_spell_arena(arena_id, value);
    *environment =
        (struct tl_environment){.arena = tl_format(TL_ARENA_VARIABLE "=%s", value), .agent_fd = -1};
    for (char **entry = environ; *entry; entry++)
        if (!tl_starts_with(*entry, TL_ARENA_VARIABLE "=") && !tl_runtimes_replace(runtimes, *entry))
            TL_PUSH(&environment->entries, *entry);
    TL_EACH (entry, &runtimes->entries) TL_PUSH(&environment->entries, *entry);
    int result = with_agent ? add_preload(environment, error) : 0;
    if (arena_id >= 0) TL_PUSH(&environment->entries, environment->arena);
    TL_PUSH(&environment->entries, NULL);
    return result;
}

void tl_environment_release(struct tl_environment *environment) {
    if (environment->agent_fd >= 0) close(environment->agent_fd);
    tl_free(environment->preload);
    tl_free(environment->arena);
    TL_RELEASE(&environment->entries);
}
