/* An agent's request for plans. It is asked twice, so that it can name the states of the first answer. */
#include "core/protocol/mailbox.h"
#include "code/symbols/functions.h"
#include "recorder/hooks/plan_requests.h"
#include "target.h"

#include <sys/stat.h>

static void write_seeds(void) {
    struct stat file;
    struct tl_module *module = NULL;
    REQUIRE(!stat(SAMPLE_LIBRARY, &file) && !tl_module_open(SAMPLE_LIBRARY, &module, NULL));
    struct tl_mail_request header = {0, 2, 2, .target = tl_module_functions(module)->items[0].start};
    struct tl_request_module known = {.state = 1, .running = true};
    struct tl_request_module new = {0, false, sizeof SAMPLE_LIBRARY, file.st_dev, file.st_ino, 0};
    struct tl_buffer request = {0};
    tl_put(&request, &header, sizeof header);
    tl_put(&request, &new, sizeof new);
    tl_put(&request, SAMPLE_LIBRARY, sizeof SAMPLE_LIBRARY);
    tl_put(&request, &known, sizeof known);
    write_seed(request.bytes, request.size);
    tl_buffer_release(&request);
    tl_module_close(module);
}

static void run(const uint8_t *bytes, size_t size) {
    if (size < sizeof(pid_t)) return;
    struct tl_buffer request = {0}, answer = {0};
    tl_put(&request, bytes, size);
    /* The recorder looks into the process that asks, and none has this number. */
    tl_set_u32(&request, offsetof(struct tl_mail_request, pid), 0);
    struct tl_wanted_values values = {0};
    struct tl_answerer answerer = {tl_filter_new(), .hook_log = tl_hook_log_new(), .values = &values};
    REQUIRE(!tl_filter_add(answerer.filter, "libsample_shapes*!*operator*", false, NULL));
    for (int round = 0; round < 2; round++) {
        answer.size = 0;
        tl_answer_plan_request(&answerer, tl_cursor_over(request.bytes, size), &answer);
        struct tl_cursor in = tl_cursor_over(answer.bytes, answer.size);
        if (in.left) tl_take(&in, sizeof(struct tl_mail_answer));
        for (struct tl_answer_module module; in.left; tl_take(&in, module.plan_size)) {
            REQUIRE(in.left >= sizeof module);
            memcpy(&module, tl_take(&in, sizeof module), sizeof module);
        }
        REQUIRE(!in.failed);
    }
    tl_hook_log_free(answerer.hook_log);
    tl_answerer_release(&answerer);
    tl_filter_free(answerer.filter);
    tl_wanted_release(&values);
    tl_buffer_release(&request);
    tl_buffer_release(&answer);
}

const struct target mailbox_target = {"mailbox", write_seeds, .run = run};
