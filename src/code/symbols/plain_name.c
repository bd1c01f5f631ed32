#include "code/symbols/plain_name.h"

#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

static const char AS[] = " as ";

bool tl_is_address_name(const char *name) {
    return strstr(name, "+0x");
}

bool tl_is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

bool tl_follows_word(const char *text, const char *at, const char *word) {
    size_t length = strlen(word), before = (size_t)(at - text);
    return before >= length && !strncmp(at - length, word, length) &&
           (before == length || !tl_is_word_character(text[before - length - 1]));
}

/* The first `mark` from `at` on that lies in no further <...>, or else the end. `at` follows a character. */
static const char *find_outermost(const char *at, const char *mark) {
    for (size_t depth = 0; *at; at++) {
        if (*at == '>' && at[-1] == '-') continue;
        if (!depth && tl_starts_with(at, mark)) break;
        depth += *at == '<';
        depth -= *at == '>' && depth;
    }
    return at;
}

const char *tl_name_trait(const char *name) {
    if (*name != '<') return NULL;
    const char *as = find_outermost(name + 1, AS);
    return as < find_outermost(name + 1, ">") ? as + strlen(AS) : NULL;
}

static char *without_trait(const char *name) {
    const char *end = *name == '<' ? find_outermost(name + 1, ">") : "";
    if (!tl_starts_with(end, ">::")) return tl_strdup(name);
    const char *trait = tl_name_trait(name), *type_end = trait ? trait - strlen(AS) : end;
    return tl_format("%.*s%s", (int)(type_end - name - 1), name + 1, end + 1);
}

/* Leaves the operators themselves, and Rust's <impl T>, as they are. */
static void remove_template_arguments(char *name) {
    char *out = name;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && *at == '<' && out > name && !tl_follows_word(name, out, "operator")) {
            bool is_turbofish = out - name > 2 && out[-1] == ':' && !tl_starts_with(at, "<impl ");
            if (is_turbofish) out -= 2;
            depth = tl_is_word_character(out[-1]);
        } else if (depth) {
            depth += *at == '<';
            depth -= *at == '>' && at[-1] != '-';
            continue;
        }
        if (!depth) *out++ = *at;
    }
    *out = '\0';
}

char *tl_plain_name(const char *name) {
    char *plain = without_trait(name);
    remove_template_arguments(plain);
    return plain;
}

bool tl_name_ends_in(const char *name, const char *part) {
    size_t length = strlen(name), own = strlen(part);
    return length > own + 2 && !strcmp(name + length - own, part) &&
           tl_starts_with(name + length - own - 2, "::");
}
