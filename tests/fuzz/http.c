/* The viewer's routes. An input is a digit that chooses the capture, then ROUTE?KEY=VALUE&... already
 * decoded, as libmicrohttpd does that. */
#include "commands.h"
#include "core/base/text.h"
#include "output/view/routes.h"
#include "sample.h"
#include "target.h"

static struct tl_shown_files files[SAMPLES];

static void write_seeds(void) {
    static const char *const requests[] = {
        "0viewer.js",
        "0api/capture?version=1",
        "1api/report?since=0&until=30000000&threads=1,2",
        "0api/spans?since=1000&until=26000000&width=300&sites=2,3&threads=1",
        "2api/spans?since=31500000&until=50000000&width=20",
        "0api/overview?width=50&threads=2",
        "0api/tracks?since=0&until=50000000&width=40&tracks=1,2,3",
        "1api/functions?since=0&until=9000000",
        "0api/sampled?threads=1",
        "0api/durations?site=2&frame=0",
        "2api/calls?site=3&shortest=100&longest=900",
        "0api/calls?site=8&frame=1",
        "0api/call?thread=1&site=2&start=253005&duration=25000000&frame=0",
        "2api/slowest?since=5&until=40000000",
        "0api/weights",
        "0api/flame?weight=spans&from=bottom&path=1&skip=0&difference=1&threads=1",
        "1api/flame?weight=samples&from=top&path=0",
    };
    write_text_seeds(requests, TL_COUNT(requests));
}

/* Only the first has a baseline. */
static void open_captures(void) {
    for (enum sample sample = 0; sample < SAMPLES; sample++)
        files[sample].capture = tl_watched_file_borrow("sample", sample_capture(sample));
    files[SAMPLE_PLAIN].baseline = files[SAMPLE_FLIGHT].capture;
}

static const char *find_parameter(void *pairs, const char *key) {
    for (const char *pair = pairs; *pair; pair += strlen(pair) + 1)
        if (tl_starts_with(pair, key) && pair[strlen(key)] == '=') return pair + strlen(key) + 1;
    return NULL;
}

static void run(const uint8_t *bytes, size_t size) {
    if (!size) return;
    char *route = tl_alloc(size + 2, 1);
    for (size_t i = 1; i < size; i++)
        route[i - 1] = (char)(bytes[i] == '?' || bytes[i] == '&' ? 0 : bytes[i]);
    struct tl_request request = {.find = find_parameter, .source = route + strlen(route) + 1};
    tl_answer_viewer(&files[bytes[0] % SAMPLES], route, &request);
    if (request.status) REQUIRE(request.body.size);
    if (request.status == TL_HTTP_OK && tl_starts_with(route, "api/"))
        require_json(request.body.bytes, request.body.size);
    tl_buffer_release(&request.body);
    tl_free(route);
}

const struct target http_target = {"http", write_seeds, run, .prepare = open_captures};
