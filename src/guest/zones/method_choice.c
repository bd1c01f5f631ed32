#include "guest/zones/method_choice.h"

#include "core/base/text.h"

#include <fnmatch.h>
#include <string.h>
#include <tickline/api.h>

/* Each name also in its short form: with no parameters, and with no folder and no ending. */
struct method {
    const char *name, *file;
    char bare_name[TICKLINE_MAX_NAME + 1], bare_file[TICKLINE_MAX_NAME + 1];
};

static void copy_up_to(char *copy, const char *text, const char *end) {
    size_t size = end && end != text ? (size_t)(end - text) : strlen(text);
    memcpy(copy, text, size);
    copy[size] = '\0';
}

static bool matches_name(const char *text, const struct tl_method_pattern *pattern, const char *name) {
    return !strcmp(text + pattern->name, name) ||
           (pattern->escaped && !fnmatch(text + pattern->escaped, name, 0));
}

static bool matches_file(const char *glob, const struct method *method) {
    if (strchr(glob, '/')) return !fnmatch(glob, method->file, 0);
    return !fnmatch(glob, tl_basename(method->file), 0) || !fnmatch(glob, method->bare_file, 0);
}

static bool matches(const char *text, const struct tl_method_pattern *pattern, const struct method *method) {
    return (!pattern->module || matches_file(text + pattern->module, method)) &&
           (matches_name(text, pattern, method->name) || matches_name(text, pattern, method->bare_name));
}

bool tl_method_is_chosen(struct tl_runtime_table *runtime_table, const char *name, const char *file) {
    struct method method = {.name = name, .file = file};
    copy_up_to(method.bare_name, name, strchr(name, '('));
    copy_up_to(method.bare_file, tl_basename(file), strrchr(tl_basename(file), '.'));
    bool is_chosen = !runtime_table->has_patterns;
    bool is_excluded = false;
    for (int exclude = 1; exclude >= 0; exclude--)
        for (uint32_t i = 0; i < runtime_table->pattern_count; i++) {
            struct tl_method_pattern *pattern = &runtime_table->patterns[i];
            if (pattern->exclude != exclude || !matches(runtime_table->text, pattern, &method)) continue;
            pattern->has_matched = true;
            is_excluded |= exclude;
            if (is_excluded) continue;
            pattern->has_chosen = true;
            is_chosen = true;
        }
    return is_chosen && !is_excluded;
}
