#include "output/push/http.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "output/push/libcurl.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 4, FIRST_PAUSE_US = 200000, CONNECT_MS = 10000, KEPT_BYTES = 1 << 16, QUOTED_BYTES = 600 };

struct tl_http {
    struct tl_libcurl curl;
    CURL *handle;
    char *url; /* with no slash at its end */
    const char *variables, *user, *password, *token;
    struct tl_buffer reply;
    char failure[CURL_ERROR_SIZE];
};

/* NULL if it is unset or empty. */
static const char *variable(const char *prefix, const char *suffix) {
    char *name = tl_format("%s_%s", prefix, suffix);
    const char *value = getenv(name);
    tl_free(name);
    return value && *value ? value : NULL;
}

/* A URL that is refused may hold a secret, so it is never quoted. */
static int check_url(const struct tl_http_options *options, struct tl_error *error) {
    const char *url = options->url;
    if (strpbrk(url, "@?#"))
        return TL_FAIL(
            error, EINVAL,
            "the URL may hold no user, password or query; set %s_USER and %s_PASSWORD, or %s_TOKEN",
            options->variables, options->variables, options->variables);
    if (!tl_starts_with(url, "http://") && !tl_starts_with(url, "https://"))
        return TL_FAIL(error, EINVAL, "the URL must start with http:// or https://");
    if (!strcspn(strchr(url, '/') + 2, "/:")) return TL_FAIL(error, EINVAL, "the URL names no host");
    return 0;
}

static size_t keep_reply(char *bytes, size_t one, size_t size, void *context) {
    struct tl_buffer *reply = context;
    tl_put(reply, bytes, TL_MIN(size, KEPT_BYTES - reply->size));
    return one * size;
}

static void configure(struct tl_http *http, uint64_t timeout_ns) {
    __typeof__(http->curl.easy_setopt) set = http->curl.easy_setopt;
    set(http->handle, CURLOPT_USERAGENT, "tickline/" TL_VERSION);
    set(http->handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MS);
    set(http->handle, CURLOPT_TIMEOUT_MS,
        (long)TL_MIN(timeout_ns / 1000000 + !(timeout_ns / 1000000), INT32_MAX));
    set(http->handle, CURLOPT_ERRORBUFFER, http->failure);
    set(http->handle, CURLOPT_WRITEFUNCTION, keep_reply);
    set(http->handle, CURLOPT_WRITEDATA, &http->reply);
    if (http->token) {
        set(http->handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        set(http->handle, CURLOPT_XOAUTH2_BEARER, http->token);
    } else if (http->user) {
        set(http->handle, CURLOPT_USERNAME, http->user);
        set(http->handle, CURLOPT_PASSWORD, http->password ? http->password : "");
    }
}

static int read_credentials(struct tl_http *http, const char *prefix, struct tl_error *error) {
    http->variables = prefix;
    http->user = variable(prefix, "USER");
    http->password = variable(prefix, "PASSWORD");
    http->token = variable(prefix, "TOKEN");
    if (http->password && !http->user)
        return TL_FAIL(error, EINVAL, "%s_PASSWORD is set, but %s_USER is not", prefix, prefix);
    if (http->token && http->user)
        return TL_FAIL(error, EINVAL, "set %s_TOKEN or %s_USER, not both", prefix, prefix);
    if (http->token && strpbrk(http->token, "\r\n"))
        return TL_FAIL(error, EINVAL, "%s_TOKEN holds a line break", prefix);
    return 0;
}

int tl_http_open(const struct tl_http_options *options, struct tl_http **http, struct tl_error *error) {
    struct tl_http *made = TL_NEW(struct tl_http);
    int status = check_url(options, error);
    if (!status) status = read_credentials(made, options->variables, error);
    if (!status) status = tl_libcurl_load(&made->curl, error);
    if (!status) made->handle = made->curl.easy_init();
    if (!made->handle) {
        tl_free(made);
        return status ? status : TL_FAIL(error, EIO, "libcurl does not start");
    }
    size_t length = strlen(options->url);
    while (options->url[length - 1] == '/') length--;
    made->url = tl_strndup(options->url, length);
    configure(made, options->timeout_ns);
    *http = made;
    return 0;
}

void tl_http_close(struct tl_http *http) {
    if (!http) return;
    http->curl.easy_cleanup(http->handle);
    tl_buffer_release(&http->reply);
    tl_free(http->url);
    tl_free(http);
}

const char *tl_http_reply(const struct tl_http *http) {
    return http->reply.bytes ? (const char *)http->reply.bytes : "";
}

static char *address_of(const struct tl_http *http, const struct tl_http_request *request) {
    struct tl_buffer url = {0};
    tl_put_chars(&url, http->url);
    tl_put_chars(&url, request->path);
    for (size_t i = 0; request->query && request->query[i]; i++) {
        tl_put_u8(&url, i % 2 ? '=' : i ? '&' : '?');
        for (const uint8_t *at = (const uint8_t *)request->query[i]; *at; at++)
            if (isalnum(*at) || strchr("-._~", *at))
                tl_put_u8(&url, *at);
            else
                url.size += (size_t)snprintf((char *)tl_buffer_reserve(&url, 4), 4, "%%%02X", *at);
    }
    tl_put_u8(&url, 0);
    return (char *)url.bytes;
}

static bool deserves_retry(CURLcode result, long status, bool repeatable) {
    if (result == CURLE_COULDNT_CONNECT || status == 429 || status == 503) return true;
    if (!repeatable) return false;
    return result == CURLE_OPERATION_TIMEDOUT || result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
           result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE || status == 408 || status == 500 ||
           status == 502 || status == 504;
}

static void blot_out(char *text, const char *secret) {
    for (char *at = text; secret && (at = strstr(at, secret)); at += strlen(secret))
        memset(at, '*', strlen(secret));
}

/* One line of the reply, with credentials blotted out, since it may repeat the request. */
static const char *quote_reply(struct tl_http *http) {
    char *text = (char *)http->reply.bytes;
    for (char *at = text; http->user && (at = strstr(at, "Basic "));)
        for (at += strlen("Basic "); isalnum((uint8_t)*at) || *at == '+' || *at == '/'; at++) *at = '*';
    blot_out(text, http->password);
    blot_out(text, http->token);
    size_t length = strnlen(text, QUOTED_BYTES);
    while (length && isspace((uint8_t)text[length - 1])) length--;
    text[length] = 0;
    for (char *at = text; (at = strpbrk(at, "\r\n\t"));) *at = ' ';
    return text;
}

static int describe(struct tl_http *http, CURLcode result, long status, int attempts,
                    struct tl_error *error) {
    char note[160] = "";
    if (attempts > 1) snprintf(note, sizeof note, " (%d attempts)", attempts);
    if (result)
        return TL_FAIL(error, EIO, "no answer from %s%s: %s", http->url, note,
                       *http->failure ? http->failure : http->curl.easy_strerror(result));
    if (status / 100 == 3) snprintf(note, sizeof note, " (redirects are not followed; give the final URL)");
    if (status == 401 || status == 403)
        snprintf(note, sizeof note, " (credentials come from %s_USER and _PASSWORD, or _TOKEN)",
                 http->variables);
    const char *said = quote_reply(http);
    return TL_FAIL(error, EIO, "%s answered %ld%s%s%s", http->url, status, note, *said ? ": " : "", said);
}

int tl_http_post(struct tl_http *http, const struct tl_http_request *request, struct tl_error *error) {
    const struct tl_libcurl *curl = &http->curl;
    struct curl_slist *headers = curl->slist_append(NULL, "Expect:");
    for (size_t i = 0; request->headers && request->headers[i]; i++)
        headers = curl->slist_append(headers, request->headers[i]);
    char *url = address_of(http, request);
    curl->easy_setopt(http->handle, CURLOPT_URL, url);
    curl->easy_setopt(http->handle, CURLOPT_HTTPHEADER, headers);
    curl->easy_setopt(http->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    curl->easy_setopt(http->handle, CURLOPT_POSTFIELDS, request->body ? request->body : "");

    CURLcode result = CURLE_OK;
    long status = 0;
    int attempts = 0;
    do {
        if (attempts) usleep(FIRST_PAUSE_US << (attempts - 1));
        http->reply.size = 0;
        result = curl->easy_perform(http->handle);
        curl->easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &status);
    } while (++attempts < ATTEMPTS && deserves_retry(result, status, request->repeatable));
    tl_put_u8(&http->reply, 0);
    curl->slist_free_all(headers);
    tl_free(url);
    return !result && status / 100 == 2 ? 0 : describe(http, result, status, attempts, error);
}
