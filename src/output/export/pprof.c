/* Fields may come in any order, so each string, function and location is written when a sample first needs
 * it.
 */
#include "output/export/pprof.h"

#include "core/base/intern.h"
#include "core/base/utf8.h"
#include "output/export/protobuf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { WRITE_SIZE = 1 << 16 };

/* Field numbers. */
enum {
    PROFILE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING
};
enum { PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD };
enum { PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINING };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

/* A path of calls, split into its innermost location and the path that is left without it. */
struct step {
    uint32_t location, rest;
};

struct writer {
    const struct tl_profile *profile;
    const struct tl_pprof_options *options;
    struct tl_pprof_progress *progress;
    struct tl_buffer out;
    struct tl_buffer sample, location; /* built aside, while what they refer to goes to `out` */
    struct tl_map functions;
    struct tl_intern locations, mappings;
    struct tl_intern strings; /* to ids, which count from 1 */
    struct step *steps;
};

static uint64_t string_of(struct writer *writer, const char *text) {
    if (!*text) return 0;
    struct tl_key key = tl_text_key(text);
    uint64_t id = tl_intern_get(&writer->strings, key);
    if (id) return id;
    char *printable = tl_printable(text);
    size_t size = strlen(printable);
    if (writer->options->max_text && size > writer->options->max_text) {
        writer->progress->cut_text = true;
        size = writer->options->max_text;
        while (size && (printable[size] & 0xc0) == 0x80) size--;
    }
    tl_proto_bytes(&writer->out, PROFILE_STRING, printable, size);
    tl_free(printable);
    tl_intern_set(&writer->strings, key, writer->strings.count + 1);
    return writer->strings.count;
}

static uint64_t mapping_of(struct writer *writer, uint32_t module_id) {
    const struct tl_module_record *module = tl_capture_module(writer->profile->capture, module_id);
    if (!module->id) return 0;
    uint64_t texts[] = {string_of(writer, *module->path ? module->path : module->name),
                        string_of(writer, module->build_id)};
    struct tl_key key = {.numbers = {texts[0], texts[1]}};
    uint64_t id = tl_intern_get(&writer->mappings, key);
    if (id) return id;
    id = writer->mappings.count + 1;
    tl_intern_set(&writer->mappings, key, id);
    struct tl_buffer *out = &writer->out;
    size_t start = tl_proto_open(out, PROFILE_MAPPING);
    tl_proto_number(out, MAPPING_ID, id);
    /* With a mapping of all memory, pprof takes addresses for the file's own. */
    tl_proto_number(out, MAPPING_LIMIT, UINT64_MAX);
    tl_proto_number(out, MAPPING_FILE, texts[0]);
    tl_proto_number(out, MAPPING_BUILD_ID, texts[1]);
    for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINING; flag++)
        tl_proto_number(out, flag, true);
    tl_proto_close(out, start);
    return id;
}

/* A function gets no system name, or pprof would demangle it again and merge functions of one name. */
static uint64_t function_of(struct writer *writer, const struct tl_profile_place *place) {
    uint64_t file = string_of(writer, place->frame.file);
    uint64_t key = file << 32 | place->function;
    uint64_t id = tl_map_get(&writer->functions, key);
    if (id) return id;
    id = writer->functions.count + 1;
    tl_map_set(&writer->functions, key, id);
    char *text = tl_profile_function_name(writer->profile, place->function);
    uint64_t name = string_of(writer, text);
    tl_free(text);
    size_t start = tl_proto_open(&writer->out, PROFILE_FUNCTION);
    tl_proto_number(&writer->out, FUNCTION_ID, id);
    tl_proto_number(&writer->out, FUNCTION_NAME, name);
    tl_proto_number(&writer->out, FUNCTION_FILE, file);
    tl_proto_close(&writer->out, start);
    return id;
}

static const struct tl_profile_place *place_at(const struct tl_profile *profile, uint32_t path) {
    return &profile->places.items[profile->paths.nodes.items[path].subject];
}

/* A location is an address, with a line for each function that is inlined there and one for the function that
 * they are inlined into. */
static struct step step_of(struct writer *writer, uint32_t path) {
    struct step *step = &writer->steps[path];
    if (step->location) return *step;
    const struct tl_profile *profile = writer->profile;
    const struct tl_stack_frame_record *innermost = &place_at(profile, path)->frame;
    struct tl_buffer *fields = &writer->location;
    fields->size = 0;
    tl_proto_number(fields, LOCATION_MAPPING, mapping_of(writer, innermost->module));
    tl_proto_number(fields, LOCATION_ADDRESS, innermost->address);
    for (bool goes_on = true; goes_on;) {
        const struct tl_profile_place *place = place_at(profile, path);
        size_t start = tl_proto_open(fields, LOCATION_LINE);
        tl_proto_number(fields, LINE_FUNCTION, function_of(writer, place));
        tl_proto_number(fields, LINE_NUMBER, place->frame.line);
        tl_proto_close(fields, start);
        path = profile->paths.nodes.items[path].parent;
        goes_on = path && (place->frame.flags & TL_STACK_FRAME_INLINED) &&
                  place_at(profile, path)->frame.address == innermost->address;
    }
    struct tl_key key = {.texts = {tl_key_bytes(fields->bytes, fields->size)}};
    *step = (struct step){(uint32_t)tl_intern_get(&writer->locations, key), path};
    if (step->location) return *step;
    step->location = (uint32_t)writer->locations.count + 1;
    tl_intern_set(&writer->locations, key, step->location);
    tl_proto_number(fields, LOCATION_ID, step->location);
    tl_proto_bytes(&writer->out, PROFILE_LOCATION, fields->bytes, fields->size);
    return *step;
}

static void put_label(struct writer *writer, const char *key, uint32_t field, uint64_t value) {
    if (!value) return;
    size_t start = tl_proto_open(&writer->sample, SAMPLE_LABEL);
    tl_proto_number(&writer->sample, LABEL_KEY, string_of(writer, key));
    tl_proto_number(&writer->sample, field, value);
    tl_proto_close(&writer->sample, start);
}

static void put_sample(struct writer *writer, const struct tl_profile_sample *sample) {
    const struct tl_profile *profile = writer->profile;
    struct tl_buffer *fields = &writer->sample;
    fields->size = 0;
    size_t start = tl_proto_open(fields, SAMPLE_LOCATIONS);
    for (uint32_t path = sample->path; path;) {
        struct step step = step_of(writer, path);
        tl_put_varint(fields, step.location);
        path = step.rest;
    }
    tl_proto_close(fields, start);
    start = tl_proto_open(fields, SAMPLE_VALUES);
    for (size_t i = 0; i < profile->type_count; i++)
        tl_put_varint(fields, TL_MIN(sample->values[i], (uint64_t)INT64_MAX));
    tl_proto_close(fields, start);

    const struct tl_thread_record *thread = tl_capture_thread(profile->capture, sample->thread);
    const struct tl_process_record *process =
        tl_capture_process(profile->capture, sample->process ? sample->process : thread->process);
    put_label(writer, "state", LABEL_TEXT, string_of(writer, tl_profile_state_names[sample->state]));
    if (!writer->options->without_names) {
        put_label(writer, "process", LABEL_TEXT, string_of(writer, process->name));
        put_label(writer, "thread", LABEL_TEXT, string_of(writer, thread->name));
    }
    if (!writer->options->without_ids) {
        put_label(writer, "pid", LABEL_NUMBER, process->pid);
        put_label(writer, "tid", LABEL_NUMBER, thread->tid);
    }
    tl_proto_bytes(&writer->out, PROFILE_SAMPLE, fields->bytes, fields->size);
}

static void put_type(struct writer *writer, uint32_t field, struct tl_profile_type type) {
    uint64_t name = string_of(writer, type.name);
    uint64_t unit = string_of(writer, type.unit);
    size_t start = tl_proto_open(&writer->out, field);
    tl_proto_number(&writer->out, TYPE_NAME, name);
    tl_proto_number(&writer->out, TYPE_UNIT, unit);
    tl_proto_close(&writer->out, start);
}

static void put_comments(struct writer *writer, const struct tl_warnings *comments) {
    TL_EACH (text, &comments->texts) tl_proto_number(&writer->out, PROFILE_COMMENT, string_of(writer, *text));
}

/* pprof takes the first mapping for the program's. */
static uint32_t main_module(const struct tl_profile *profile) {
    TL_EACH (place, &profile->places) {
        const struct tl_module_record *module = tl_capture_module(profile->capture, place->frame.module);
        if (*module->path == '/' && !strstr(module->name, ".so")) return module->id;
    }
    return 0;
}

static void put_head(struct writer *writer) {
    const struct tl_profile *profile = writer->profile;
    struct tl_buffer *out = &writer->out;
    tl_proto_text(out, PROFILE_STRING, "");
    for (size_t i = 0; i < profile->type_count; i++) put_type(writer, PROFILE_TYPE, profile->types[i]);
    tl_proto_number(out, PROFILE_DEFAULT_TYPE, string_of(writer, profile->types[profile->main_type].name));
    put_type(writer, PROFILE_PERIOD_TYPE, profile->period_type);
    tl_proto_number(out, PROFILE_PERIOD, profile->period);
    if (profile->start_unix_ns)
        tl_proto_number(out, PROFILE_TIME, profile->start_unix_ns + writer->options->delay_ns);
    tl_proto_number(out, PROFILE_DURATION, profile->duration_ns);
    put_comments(writer, &profile->warnings);
    if (writer->options->comments) put_comments(writer, writer->options->comments);
    mapping_of(writer, main_module(profile));
}

static int failure(void) {
    return errno ? -errno : -EIO;
}

static int put_all(struct writer *writer, gzFile file) {
    const struct tl_pprof_options *options = writer->options;
    size_t *next = &writer->progress->next_sample;
    size_t end = writer->profile->samples.count;
    if (options->max_samples) end = TL_MIN(end, *next + options->max_samples);
    put_head(writer);
    size_t written = 0;
    for (bool is_last = false; !is_last;) {
        if (*next < end) put_sample(writer, &writer->profile->samples.items[(*next)++]);
        is_last =
            *next == end || (options->enough_bytes && written + writer->out.size >= options->enough_bytes);
        if (!is_last && writer->out.size < WRITE_SIZE) continue;
        errno = 0;
        if (gzfwrite(writer->out.bytes, 1, writer->out.size, file) != writer->out.size) return failure();
        written += writer->out.size;
        writer->out.size = 0;
    }
    return 0;
}

int tl_export_pprof(const struct tl_profile *profile, const struct tl_pprof_options *options,
                    struct tl_pprof_progress *progress, int fd) {
    int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (own < 0) return -errno;
    gzFile file = gzdopen(own, "wb");
    if (!file) {
        close(own);
        return -ENOMEM;
    }
    struct writer writer = {profile, options, progress,
                            .steps = tl_alloc(profile->paths.nodes.count, sizeof(struct step))};
    int status = put_all(&writer, file);
    errno = 0;
    if (gzclose(file) != Z_OK && !status) status = failure();
    tl_free(writer.steps);
    tl_buffer_release(&writer.out);
    tl_buffer_release(&writer.sample);
    tl_buffer_release(&writer.location);
    tl_intern_release(&writer.strings);
    tl_intern_release(&writer.mappings);
    tl_map_release(&writer.functions);
    tl_intern_release(&writer.locations);
    return status;
}
