#include "output/text/json.h"

void tl_json_texts(struct tl_json *json, const char *key, const char **texts, size_t count) {
    TL_JSON_ARRAY_IF_ANY (json, key)
        for (size_t i = 0; i < count; i++) tl_json_text(json, NULL, texts[i]);
}

void tl_json_write_warnings(struct tl_json *json, const struct tl_warnings *warnings) {
    TL_JSON_ARRAY (json, "warnings")
        TL_EACH (text, &warnings->texts) tl_json_text(json, NULL, *text);
}
