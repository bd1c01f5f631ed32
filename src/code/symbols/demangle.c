#include "code/symbols/private.h"
#include "core/base/buffer.h"
#include "core/base/text.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short symbol stand for gigabytes. A longer name stays mangled. */
enum { MAX_NAME = 1 << 16 };

struct output {
    struct tl_buffer text;
    jmp_buf too_long;
};

static void collect(const char *piece, size_t size, void *context) {
    struct output *output = context;
    if (output->text.size + size > MAX_NAME) longjmp(output->too_long, 1);
    if (size) tl_put(&output->text, piece, size);
}

static bool run_demanglers(const char *symbol, int options, struct output *output) {
    if (setjmp(output->too_long)) return false;
    /* Rust first: its older mangling is valid C++ too. */
    if (rust_demangle_callback(symbol, options, collect, output)) return true;
    output->text.size = 0;
    return cplus_demangle_v3_callback(symbol, options, collect, output);
}

bool tl_symbol_is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* NULL if it is not mangled. */
static char *demangle(const char *symbol, int options) {
    if (!tl_symbol_is_mangled(symbol)) return NULL;
    char *stem = tl_strndup(symbol, tl_symbol_stem(symbol));
    struct output output = {0};
    bool done = run_demanglers(stem, options, &output) && output.text.size;
    char *name = done ? tl_strndup((const char *)output.text.bytes, output.text.size) : NULL;
    tl_buffer_release(&output.text);
    tl_free(stem);
    return name;
}

static void remove_abi_tags(char *name) {
    for (char *end; (name = strstr(name, "[abi:")) && (end = strchr(name, ']'));)
        memmove(name, end + 1, strlen(end + 1) + 1);
}

char *tl_symbol_name(const char *symbol) {
    char *name = demangle(symbol, DMGL_ANSI);
    if (!name) return tl_strndup(symbol, tl_symbol_stem(symbol));
    remove_abi_tags(name);
    /* Without DMGL_PARAMS the demangler drops any suffix, but an OpenMP body is not its function. */
    const char *suffix = strstr(symbol, "._omp_fn.");
    if (!suffix) return name;
    char *whole = tl_format("%s%.*s", name, (int)tl_symbol_stem(suffix), suffix);
    tl_free(name);
    return whole;
}

char *tl_symbol_signature(const char *symbol) {
    char *signature = demangle(symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
    return signature ? signature : tl_strdup("");
}
