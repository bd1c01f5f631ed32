// Prints what Sysprof's own reader finds in a file, a fact a line, with tabs between the fields.
// build: -lsysprof-capture-4
#include <stdio.h>
#include <string.h>
#include <sysprof-4/sysprof-capture.h>

#define READ(kind)                                                                                           \
    const __auto_type f = sysprof_capture_reader_read_##kind(reader);                                        \
    if (!f) return false

static bool print(SysprofCaptureReader *reader, SysprofCaptureFrameType type) {
    if (type == SYSPROF_CAPTURE_FRAME_MARK) {
        READ(mark);
        printf("mark\t%s/%s\t%ld\n", f->group, f->name, f->duration);
    } else if (type == SYSPROF_CAPTURE_FRAME_LOG) {
        READ(log);
        printf("log\t%d\t%s\t%s\n", f->severity, f->domain, f->message);
    } else if (type == SYSPROF_CAPTURE_FRAME_ALLOCATION) {
        READ(allocation);
        printf("allocation\t%ld\n", f->alloc_size);
    } else if (type == SYSPROF_CAPTURE_FRAME_SAMPLE) {
        READ(sample);
        printf("sample");
        for (int i = 0; i < f->n_addrs; i++) printf("\t%#lx", f->addrs[i]);
        puts("");
    } else if (type == SYSPROF_CAPTURE_FRAME_JITMAP) {
        READ(jitmap);
        const char *entry = (const char *)f->data;
        for (unsigned i = 0; i < f->n_jitmaps; i++, entry += 9 + strlen(entry + 8)) {
            uint64_t address;
            memcpy(&address, entry, sizeof address);
            printf("jit\t%#lx\t%s\n", address, entry + 8);
        }
    } else if (type == SYSPROF_CAPTURE_FRAME_CTRDEF) {
        READ(counter_define);
        for (int i = 0; i < f->n_counters; i++)
            printf("counter\t%d\t%s\t%s\n", f->counters[i].id, f->counters[i].category, f->counters[i].name);
    } else if (type == SYSPROF_CAPTURE_FRAME_CTRSET) {
        READ(counter_set);
        for (int i = 0; i < f->n_values * 8; i++) {
            SysprofCaptureCounterValue value = f->values[i / 8].values[i % 8];
            printf("value\t%u\t%ld\t%.17g\n", f->values[i / 8].ids[i % 8], value.v64, value.vdbl);
        }
    } else {
        return sysprof_capture_reader_skip(reader);
    }
    return true;
}

int main(int count, char **arguments) {
    SysprofCaptureReader *reader = sysprof_capture_reader_new(arguments[count - 1]);
    if (!reader) return 1;
    for (SysprofCaptureFrameType type; sysprof_capture_reader_peek_type(reader, &type);)
        if (!print(reader, type)) return 1;
}
