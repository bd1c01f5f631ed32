/* ingest/ turns the slots that a program's threads have written into a capture's spans, events and records.
 * It runs on the recorder's main thread, under the sink's lock, and inside the program on the thread that
 * calls tickline_dump. One thread at a time. */
#ifndef TL_CORE_INGEST_INGESTER_H
#define TL_CORE_INGEST_INGESTER_H

#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/format/tick/meters.h"
#include "core/ingest/catalog_writer.h"
#include "core/ingest/thread_table.h"
#include "core/pairing/pairing.h"
#include "core/ring/sites.h"
#include "core/ring/stack_records.h"

/* The other parts of a recorder that take records from the rings. They fill this in as they start. */
struct tl_ingest_listeners {
    struct tl_heap_queue *heap_queue;                            /* NULL unless the heap is recorded */
    struct tl_call_queue *call_queue;                            /* NULL unless system calls are watched */
    struct tl_stack_definitions *definitions[TL_STACK_PURPOSES]; /* NULL where no such stacks are wanted */
    /* Hears the names that runtimes give to generated code. May be NULL. */
    void (*take_jit_name)(void *context, uint32_t pid, const struct tl_event *event);
    void *jit_context;
};

struct tl_ingester_options {
    struct tl_catalog_writer *catalog;
    struct tl_thread_table *thread_table;
    const struct tl_ingest_listeners *listeners; /* may be NULL */
    uint64_t origin;                             /* the clock's reading at time 0 */
    bool records_io; /* system calls are recorded, so a runtime's reports of IO would count twice */

    /* Copies the definition of a site that the program has registered. */
    bool (*read_site)(const void *context, uint32_t site, struct tl_shared_site_copy *copy);
    const void *site_context;

    /* The next three may be NULL, and are given `context`. */
    /* Writes the hook that events know by that number. Returns its id in the capture, or 0 if there is none.
     */
    uint32_t (*resolve_hook)(void *context, uint32_t site);
    /* Gives the sentence for an enum tl_escape that the recorder has numbered, or NULL. */
    const char *(*describe_escape)(void *context, uint32_t cause);
    /* The program has asked the flight recorder for a save at that tick. */
    void (*request_save)(void *context, uint64_t time);
    void *context;
};

struct tl_ingester {
    struct tl_ingester_options options;
    struct tl_writer *writer;
    struct tl_event_source source;
    struct tl_intern sites;  /* the capture's id for each definition, which many processes may make */
    struct tl_map explained; /* see unfinished.h */
    uint32_t meter_labels[TL_SPAN_METERS];
    uint64_t faults[TL_FAULTS];
    uint64_t lost_events;
};

struct tl_ingested_process {
    struct tl_thread_table_entry *entry;
    uint32_t id, pid;
    size_t thread_count;
    struct tl_pairing_process *pairing;
    struct tl_map counters;          /* by site and type */
    struct tl_intern named_counters; /* by name and type */
    struct tl_map tasks;             /* by id, the tasks of which only the begin or the end has been seen */
};

struct tl_ingested_thread {
    struct tl_ingested_process *process;
    struct tl_span_encoder *encoder;
    struct tl_pairing_thread *pairing;
    struct tl_thread_table_entry *entry;
    bool has_made_calls; /* it is known to the call queue */
    uint32_t id, tid;
    uint64_t after_frame_mark; /* the tick after the thread's latest frame mark */
    uint64_t gc_starts[4][4];  /* by generation and phase, the tick after its start; or 0 */
    uint64_t last_stop;        /* when recording was last switched off, as of that frame mark */
};

/* The ingester must not move. */
void tl_ingester_start(struct tl_ingester *ingester, const struct tl_ingester_options *options);
/* Gives `warn` a sentence for each kind of fault, and releases the ingester. */
void tl_ingester_finish(struct tl_ingester *ingester, void (*warn)(void *context, const char *text),
                        void *context);

/* A process or thread takes the thread table's entry for that time, or a new one if that entry has spans
 * already. */
void tl_ingester_add_process(struct tl_ingester *ingester, struct tl_ingested_process *process,
                             struct tl_process_record record);
/* Call it after ending the process's threads. */
void tl_ingester_end_process(struct tl_ingested_process *process);
void tl_ingester_add_thread(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                            struct tl_ingested_process *process, uint32_t tid, uint64_t time);
void tl_ingester_name_thread(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                             const void *name, size_t size, enum tl_name_source source);
/* The thread was last known to be alive at `time`. Its open spans are written as unfinished. */
void tl_ingester_end_thread(struct tl_ingested_thread *thread, uint64_t time);
/* Records that events were lost. `thread` may be NULL. */
void tl_ingester_lose(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                      enum tl_loss_cause cause, uint64_t events);

/* How many bytes follow the slot as part of its event. */
static inline uint64_t tl_slot_payload(struct tl_slot slot) {
    if (tl_slot_kind(slot) < TL_SLOT_FIRST_RECORD) return 0;
    return (tl_slot_sp(slot) + 2ULL * TL_SLOT_SIZE - 1) / TL_SLOT_SIZE * TL_SLOT_SIZE;
}

/* Takes a slot at which tl_pair stopped with TL_PAIRING_OTHER. `payload` has one spare byte after it. Returns
 * false if the slot is invalid. It is in ring_records.c. */
bool tl_ingester_take(struct tl_ingester *ingester, struct tl_ingested_thread *thread, struct tl_slot slot,
                      uint8_t *payload);

#endif
