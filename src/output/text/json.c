#include "output/text/json.h"

#include "core/base/memory.h"
#include "output/text/terminal.h"

#include <stdlib.h>
#include <string.h>

/* Until it prints, a literal is a string that starts with a NUL, as no text can. */
static const char literal_start[] = "\"\\u0000";

json_t *tl_json_literal(const char *spelling) {
    return json_sprintf("%c%s", 0, spelling);
}

json_t *tl_json_text(const char *text) {
    char *valid = tl_valid_utf8(text);
    json_t *string = json_string(valid);
    tl_free(valid);
    return string;
}

void tl_json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, tl_json_text(text));
}

void tl_json_set_texts(json_t *object, const char *key, const char **texts, size_t count) {
    if (!count) return;
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(list, tl_json_text(texts[i]));
    json_object_set_new(object, key, list);
}

void tl_json_set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)TL_MIN(count, (uint64_t)INT64_MAX)));
}

void tl_json_set_flag(json_t *object, const char *key, bool flag) {
    json_object_set_new(object, key, json_boolean(flag));
}

void tl_json_set_warnings(json_t *root, const struct tl_warnings *warnings) {
    json_t *texts = json_array();
    TL_EACH (text, &warnings->texts) json_array_append_new(texts, tl_json_text(*text));
    json_object_set_new(root, "warnings", texts);
}

json_t *tl_json_add_item(json_t *object, const char *key) {
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_array());
    json_t *item = json_object();
    json_array_append_new(json_object_get(object, key), item);
    return item;
}

char *tl_json_spell(json_t *root, size_t flags) {
    char *text = json_dumps(root, flags | JSON_ENSURE_ASCII);
    json_decref(root);
    char *end = text;
    const char *rest = text;
    for (const char *literal; (literal = strstr(rest, literal_start));) {
        memmove(end, rest, (size_t)(literal - rest));
        end += literal - rest;
        for (rest = literal + strlen(literal_start); *rest != '"';) *end++ = *rest++;
        rest++;
    }
    memmove(end, rest, strlen(rest) + 1);
    return text;
}

void tl_json_print(json_t *root) {
    char *text = tl_json_spell(root, JSON_INDENT(2));
    puts(text);
    free(text);
}
