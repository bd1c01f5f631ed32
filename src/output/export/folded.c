#include "output/export/folded.h"

#include "core/base/buffer.h"
#include "core/base/files.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WRITE_SIZE = 1 << 16 };

/* The profile without its lines and threads. */
struct folding {
    struct tl_tree tree; /* its subjects are indexes of `names` */
    TL_ARRAY(char *) names;
    struct tl_intern name_places;
};

static bool is_separator(uint32_t code) {
    return code == ';' || code == 0x2028 || code == 0x2029;
}

static char *spell(const char *name) {
    char *printable = tl_printable(name);
    char *text = tl_spell_bytes(printable, is_separator);
    tl_free(printable);
    /* Readers take "level 2 500" for the two weights of a difference. */
    const char *space = strrchr(text, ' ');
    if (!space || space[1 + strspn(space + 1, "0123456789.")]) return text;
    char *guarded = tl_format("%.*s\\x20%s", (int)(space - text), text, space + 1);
    tl_free(text);
    return guarded;
}

/* Frees `name`. */
static uint32_t subject_of(struct folding *folding, char *name) {
    struct tl_key key = tl_text_key(name);
    if (!folding->names.count || !tl_intern_get(&folding->name_places, key)) {
        TL_PUSH(&folding->names, spell(name));
        tl_intern_set(&folding->name_places, key, folding->names.count);
    }
    uint32_t subject = (uint32_t)tl_intern_get(&folding->name_places, key) - 1;
    tl_free(name);
    return subject;
}

static void fold(struct folding *folding, const struct tl_profile *profile) {
    uint32_t states[TL_STATES];
    for (size_t i = 0; i < TL_STATES; i++)
        states[i] = subject_of(folding, tl_format("[%s]", tl_profile_state_names[i]));
    uint32_t *subjects = tl_alloc(profile->functions.functions.count, sizeof *subjects);
    for (uint32_t i = 0; i < profile->functions.functions.count; i++)
        subjects[i] = subject_of(folding, tl_profile_function_name(profile, i));
    uint32_t *nodes = tl_alloc(profile->paths.nodes.count, sizeof *nodes);
    for (size_t i = 1; i < profile->paths.nodes.count; i++) {
        const struct tl_tree_node *path = &profile->paths.nodes.items[i];
        uint32_t function = profile->places.items[path->subject].function;
        nodes[i] = tl_tree_child(&folding->tree, nodes[path->parent], subjects[function]);
    }
    TL_EACH (sample, &profile->samples) {
        uint32_t node = nodes[sample->path];
        if (sample->state > TL_STATE_RUNNING)
            node = tl_tree_child(&folding->tree, node, states[sample->state]);
        folding->tree.nodes.items[node].self += sample->values[profile->main_type];
    }
    tl_free(nodes);
    tl_free(subjects);
}

static void put_path(struct tl_buffer *out, const struct folding *folding, uint32_t index) {
    const struct tl_tree_node *node = &folding->tree.nodes.items[index];
    if (node->parent) {
        put_path(out, folding, node->parent);
        tl_put_u8(out, ';');
    }
    const char *name = folding->names.items[node->subject];
    tl_put_chars(out, name);
}

int tl_export_folded(const struct tl_profile *profile, int fd) {
    struct folding folding = {.tree = tl_tree_new(SIZE_MAX)};
    fold(&folding, profile);
    struct tl_buffer out = {0};
    int status = 0;
    for (uint32_t node = 0; !status && (node = tl_tree_next(&folding.tree, node));) {
        uint64_t self = folding.tree.nodes.items[node].self;
        if (!self) continue;
        put_path(&out, &folding, node);
        char weight[24];
        tl_put(&out, weight, (size_t)snprintf(weight, sizeof weight, " %" PRIu64 "\n", self));
        if (out.size < WRITE_SIZE) continue;
        status = tl_write_all(fd, out.bytes, out.size);
        out.size = 0;
    }
    if (!status) status = tl_write_all(fd, out.bytes, out.size);
    tl_buffer_release(&out);
    TL_EACH (name, &folding.names) tl_free(*name);
    TL_RELEASE(&folding.names);
    tl_intern_release(&folding.name_places);
    tl_tree_release(&folding.tree);
    return status;
}
