#include "code/symbols/assignments.h"

#include "core/base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 16 << 20 };

static const char spaces[] = " \t\r\n";

/* NULL unless it is a plain file. Free with tl_free. */
static char *read_source(const char *path) {
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE) return NULL;
    char *text = tl_alloc((size_t)status.st_size + 1, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, text, (size_t)status.st_size) < 0) *text = '\0';
    if (fd >= 0) close(fd);
    return text;
}

static bool is_in_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

/* `after` follows a name, and any fields of it. */
static bool is_assignment(const char *after) {
    while (is_in_word(*after) || *after == '.') after++;
    after += strspn(after, spaces);
    if (tl_starts_with(after, "++") || tl_starts_with(after, "--")) return true;
    if (tl_starts_with(after, "<<=") || tl_starts_with(after, ">>=")) return true;
    if (*after && strchr("+-*/%&|^", *after)) after++;
    return *after == '=' && after[1] != '=' && after[1] != '>';
}

static bool comes_after(const char *body, const char *word, const char *before) {
    return (size_t)(word - body) >= strlen(before) && tl_starts_with(word - strlen(before), before);
}

static bool changes(const char *body, const char *word) {
    if (comes_after(body, word, ".") || comes_after(body, word, "->") || comes_after(body, word, "let "))
        return false;
    return comes_after(body, word, "++") || comes_after(body, word, "--") ||
           comes_after(body, word, "&mut ") ||
           (comes_after(body, word, "&") && !comes_after(body, word, "&&")) || is_assignment(word);
}

bool tl_source_assigns(struct tl_module *module, const struct tl_function *function, const char *name) {
    const char *path = NULL;
    uint32_t line = 0;
    char *text = tl_module_source(module, function->start, &path, &line) ? read_source(path) : NULL;
    const char *body = text;
    while (body && line-- > 1 && (body = strchr(body, '\n'))) body++;
    if (body) body = strchr(body, '{');
    size_t length = strcspn(name, "#");
    bool found = false;
    int depth = 1;
    for (const char *at = body ? body + 1 : ""; *at && depth && !found; at++) {
        depth += (*at == '{') - (*at == '}');
        found = length && !is_in_word(at[-1]) && !strncmp(at, name, length) && !is_in_word(at[length]) &&
                changes(body, at);
    }
    tl_free(text);
    return found;
}
