/* What is written to a .tick file comes back. core/capture/span_walk.c shows that for spans. */
#include "core/format/tick/catalog.h"
#include "core/format/tick/event_chunk.h"
#include "core/format/tick/span_digest.h"
#include "core/totals/run_totals.h"
#include "drawn.h"

#define ID(member) IS(member, draw_bits(32) % TL_MAX_ID)

// clang-format off
static void describe_record(enum tl_record_kind kind, union tl_record *want, const union tl_record *got) {
    switch (kind) {
    case TL_RECORD_SITE:
        ID(site.id), NUMBER(site.kind), TEXT(site.name), TEXT(site.symbol), ID(site.module), NUMBER(site.address);
        TEXT(site.file), NUMBER(site.line), NUMBER(site.colour), NUMBER(site.use), NUMBER(site.status);
        ID(site.parent), NUMBER(site.switched_off);
        break;
    case TL_RECORD_MODULE: ID(module.id), TEXT(module.name), TEXT(module.path), TEXT(module.build_id); break;
    case TL_RECORD_PROCESS:
        ID(process.id), NUMBER(process.pid), NUMBER(process.parent_pid), NUMBER(process.start), TEXT(process.name);
        break;
    case TL_RECORD_THREAD:
        ID(thread.id), ID(thread.process), NUMBER(thread.tid), TEXT(thread.name);
        NUMBER(thread.followed_from), NUMBER(thread.followed_until);
        break;
    case TL_RECORD_REFUSAL: TEXT(refusal.name), ID(refusal.module), TEXT(refusal.reason); break;
    case TL_RECORD_LOSS: ID(loss.thread), NUMBER(loss.cause), NUMBER(loss.time), NUMBER(loss.events); break;
    case TL_RECORD_WARNING: TEXT(warning); break;
    case TL_RECORD_METADATA: TEXT(metadata.key), TEXT(metadata.value); break;
    case TL_RECORD_CLOCK_POINT: NUMBER(elapsed.ticks), NUMBER(elapsed.monotonic_ns); break;
    case TL_RECORD_COUNTER:
        ID(counter.id), ID(counter.process), NUMBER(counter.type), TEXT(counter.category), TEXT(counter.name);
        TEXT(counter.description), NUMBER(counter.initial.bits), NUMBER(counter.source_id);
        break;
    case TL_RECORD_STACK_FRAME:
        ID(stack_frame.id), NUMBER(stack_frame.flags), ID(stack_frame.module), NUMBER(stack_frame.address);
        TEXT(stack_frame.function), TEXT(stack_frame.file), NUMBER(stack_frame.line), TEXT(stack_frame.symbol);
        break;
    case TL_RECORD_STACK: ID(stack.id), ID(stack.caller), ID(stack.stack_frame), NUMBER(stack.flags); break;
    case TL_RECORD_CHUNK:
        NUMBER(chunk.offset), NUMBER(chunk.kind), NUMBER(chunk.flags), NUMBER(chunk.size), ID(chunk.thread);
        NUMBER(chunk.first), NUMBER(chunk.last);
        break;
    case TL_RECORD_PROGRESS: NUMBER(progress.source), NUMBER(progress.until), NUMBER(progress.resolution_ns); break;
    case TL_RECORD_GAP: NUMBER(gap.source), NUMBER(gap.since), NUMBER(gap.until); break;
    case TL_RECORD_REMARK:
        NUMBER(remark.kind), ID(remark.site), ID(remark.module), TEXT(remark.function), TEXT(remark.symbol), TEXT(remark.text);
        break;
    case TL_RECORD_KINDS: fail();
    }
}

static void describe_event(struct tl_event *want, const struct tl_event *got) {
    NUMBER(time), NUMBER(duration), ID(process), ID(thread);
    switch (want->kind) {
    case TL_EVENT_VALUE:
        ID(value.site), ID(value.owner), NUMBER(value.type), NUMBER(value.flags), NUMBER(value.id), BYTES(value.data);
        NUMBER(value.span);
        break;
    case TL_EVENT_SPAN_NAME:
    case TL_EVENT_INSTANT:
    case TL_EVENT_FRAME_MARK:
    case TL_EVENT_MARK: ID(note.site), TEXT(note.text); break;
    case TL_EVENT_LOG: NUMBER(log.severity), TEXT(log.domain), TEXT(log.text); break;
    case TL_EVENT_COUNTER: ID(counter.id), NUMBER(counter.value.bits); break;
    case TL_EVENT_SAMPLE: ID(sample.stack), NUMBER(sample.cpu), NUMBER(sample.period); break;
    case TL_EVENT_SWITCH:
        NUMBER(off_cpu.reason), ID(off_cpu.stack), NUMBER(off_cpu.next_tid), TEXT(off_cpu.next_name);
        NUMBER(off_cpu.left_cpu), NUMBER(off_cpu.resumed_cpu);
        break;
    case TL_EVENT_WAIT:
        NUMBER(wait.kind), NUMBER(wait.outcome), NUMBER(wait.flags), ID(wait.stack), NUMBER(wait.key), TEXT(wait.name);
        ID(wait.waker), NUMBER(wait.late);
        break;
    case TL_EVENT_WAKE:
        NUMBER(wake.kind), NUMBER(wake.flags), NUMBER(wake.key), ID(wake.stack), ID(wake.woken), NUMBER(wake.held);
        break;
    case TL_EVENT_CONTENTION:
        NUMBER(contention.kind), NUMBER(contention.cpu), NUMBER(contention.share), NUMBER(contention.pid);
        TEXT(contention.name), NUMBER(contention.slack);
        break;
    case TL_EVENT_MAP:
        NUMBER(map.address), NUMBER(map.size), NUMBER(map.file_offset), NUMBER(map.inode), ID(map.module);
        break;
    case TL_EVENT_JIT_NAME: NUMBER(jit.address), NUMBER(jit.size), TEXT(jit.name); break;
    case TL_EVENT_ALLOCATION:
        NUMBER(allocation.action), NUMBER(allocation.address), NUMBER(allocation.size), ID(allocation.stack);
        ID(allocation.type);
        break;
    case TL_EVENT_GC_PHASE: NUMBER(gc.phase), NUMBER(gc.generation); break;
    case TL_EVENT_HEAP_SIZE: NUMBER(heap.reserved), NUMBER(heap.used); break;
    case TL_EVENT_IO: NUMBER(io.operation), NUMBER(io.bytes), NUMBER(io.error), TEXT(io.path); break;
    case TL_EVENT_FILE: TEXT(file.path), NUMBER(file.offset), BYTES(file.data); break;
    case TL_EVENT_EXIT: NUMBER(exit_status); break;
    case TL_EVENT_SOURCE_FRAME: NUMBER(source.big_endian), BYTES(source.frame), BYTES(source.links); break;
    case TL_EVENT_KINDS: fail();
    }
}
// clang-format on

static void records_come_back_and_cut_ones_fail(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        enum tl_record_kind kind = 1 + round % (TL_RECORD_KINDS - 1);
        union tl_record want = {0}, got = {0};
        struct tl_buffer out = {0};
        describe_record(kind, &want, NULL);
        tl_put_record(&out, kind, &want);
        struct tl_cursor in = tl_cursor_over(out.bytes, out.size);
        assert_int_equal(tl_take_record(&in, &got), kind);
        assert_false(in.left || in.failed);
        describe_record(kind, &want, &got);

        in = tl_cursor_over(out.bytes, 1 + below(out.size - 1));
        assert_true(!tl_take_record(&in, &got) && in.failed);
        tl_buffer_release(&out);
    }
}

/* The batch and the decoder serve every chunk, so that state left over from one would show in the next. */
static void events_come_back(void **state) {
    (void)state;
    struct tl_compressor *compressor = tl_compressor_new();
    struct tl_event_batch batch = {0};
    struct tl_event_decoder decoder = {0};
    for (int round = 0; round < 20 * TL_EVENT_KINDS; round++) {
        enum tl_event_kind kind = round % TL_EVENT_KINDS;
        struct tl_event want[300], got;
        size_t count = draw_size(TL_COUNT(want));
        for (size_t i = 0; i < count; i++) {
            /* Repeats give the compressor something to find. */
            bool repeats = i && below(2);
            want[i] = repeats ? want[below(i)] : (struct tl_event){.kind = kind};
            if (!repeats) describe_event(&want[i], NULL);
            tl_event_batch_add(&batch, &want[i]);
        }
        struct tl_buffer out = {0};
        tl_event_batch_pack(&batch, kind, &out,
                            (struct tl_packer){below(2) ? tl_compress : NULL, compressor});
        tl_event_decoder_open(&decoder, kind, tl_cursor_over(out.bytes, out.size),
                              (struct tl_codec){tl_decompress, compressor});
        for (size_t i = 0; i < count; i++) {
            assert_true(tl_event_decoder_next(&decoder, &got));
            describe_event(&want[i], &got);
        }
        assert_false(tl_event_decoder_next(&decoder, &got) || decoder.failed);
        tl_buffer_release(&out);
    }
    tl_event_decoder_release(&decoder);
    tl_event_batch_release(&batch);
    tl_compressor_free(compressor);
}

static void blocks_come_back_however_well_they_compress(void **state) {
    (void)state;
    struct tl_compressor *compressor = tl_compressor_new();
    size_t compressed = 0, stored = 0;
    for (int round = 0; round < ROUNDS / 10; round++) {
        size_t size = 1 + draw_bits(14);
        struct tl_buffer plain = {0}, out = {0}, storage = {0};
        tl_put(&plain, draw_bytes(size, below(2) ? 255 - draw_bits(8) : 0), size);
        (below(2) ? tl_put_block : tl_put_noise_block)(&out, &plain,
                                                       (struct tl_packer){tl_compress, compressor});
        ++*(out.size < size ? &compressed : &stored);
        struct tl_cursor in = tl_cursor_over(out.bytes, out.size), skipped = in;
        struct tl_cursor got =
            tl_take_block(&in, size + 1, &storage, (struct tl_codec){tl_decompress, compressor});
        tl_skip_block(&skipped);
        assert_false(in.left || in.failed || skipped.left || skipped.failed);
        assert_int_equal(got.left, size);
        assert_memory_equal(got.at, plain.bytes, size);
        tl_buffer_release(&plain), tl_buffer_release(&out), tl_buffer_release(&storage);
    }
    assert_true(compressed && stored);
    tl_compressor_free(compressor);
}

static struct tl_box draw_box(uint64_t after) {
    uint64_t start = after + draw_bits(50);
    struct tl_box box =
        tl_box_of((uint32_t)draw_bits(24), start, start + 1 + draw_bits(50), (uint32_t)below(2));
    if (below(2)) return box;
    box.count += 1 + draw_bits(60);
    box.flags |= TL_BOX_ROUGH;
    box.longest_start = draw_bits(64), box.longest_duration = draw_bits(64);
    return box;
}

static struct tl_digest draw_digest(uint32_t thread) {
    struct tl_digest digest = {.rows.deeper = below(2)};
    for (size_t depth = 0, rows = draw_size(TL_MOST_ROWS); depth < rows; depth++) {
        struct tl_box box = {0};
        for (size_t left = 1 + below(9); left--;)
            tl_box_rows_add(&digest.rows, depth, box = draw_box(box.end));
        TL_PUSH(&digest.resumed, draw_bits(64));
    }
    for (size_t sites = draw_size(30); sites--;) {
        struct tl_site_digest *site = tl_site_digest_of(&digest.sites, (uint32_t)draw_bits(24));
        tl_site_digest_count(site, (uint32_t)below(TL_BUCKETS), draw_bits(64));
        for (size_t calls = below(9); calls--;) {
            uint64_t own = draw_bits(60);
            tl_site_digest_offer(site, &(struct tl_placed_call){draw_bits(60), own + draw_bits(60), own,
                                                                thread, (uint32_t)draw_bits(31)});
        }
    }
    return digest;
}

/* For arrays whose items have no padding. */
#define SAME_ITEMS(a, b)                                                                                     \
    assert_true((a).count == (b).count &&                                                                    \
                (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof *(a).items)))

static void digests_come_back(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct tl_chunk_entry entry = {.thread = (uint32_t)draw_bits(24), .first = draw_bits(64)};
        struct tl_digest want = draw_digest(entry.thread), got = {0};
        struct tl_buffer out = {0};
        tl_put_digest(&out, &want, entry.first);
        struct tl_cursor in = tl_cursor_over(out.bytes, out.size);
        tl_take_digest(&in, &got, &entry);
        assert_false(in.left || in.failed);
        assert_true(got.rows.deeper == want.rows.deeper && got.rows.rows.count == want.rows.rows.count);
        for (size_t i = 0; i < want.rows.rows.count; i++)
            SAME_ITEMS(got.rows.rows.items[i], want.rows.rows.items[i]);
        SAME_ITEMS(got.resumed, want.resumed);
        SAME_ITEMS(got.sites, want.sites);
        tl_digest_release(&want), tl_digest_release(&got), tl_buffer_release(&out);
    }
}

static void describe_histogram(struct tl_histogram *want, const struct tl_histogram *got) {
    for (size_t left = got ? 0 : 1 + below(9); left--;)
        tl_histogram_add(want, (uint32_t)below(TL_BUCKETS), 1 + draw_bits(50));
    for (uint32_t bucket = 0; got && bucket < TL_BUCKETS; bucket++)
        assert_int_equal(tl_map_get(&got->counts, bucket), tl_map_get(&want->counts, bucket));
}

static void describe_sum(struct tl_site_sum *want, const struct tl_site_sum *got) {
    NUMBER(figures.calls), NUMBER(figures.unfinished), NUMBER(figures.total), NUMBER(figures.self);
    NUMBER(figures.unfinished_total), NUMBER(figures.parked), NUMBER(figures.max), NUMBER(figures.max_start);
    IS(figures.max_paused, below(2)), ID(max_thread), IS(site, want->site);
    describe_histogram(&want->durations, got ? &got->durations : NULL);
}

static void describe_series(struct tl_frame_series *want, const struct tl_frame_series *got) {
    ID(site), ID(thread), NUMBER(total), IS(slowest_count, 1 + below(TL_SLOWEST_FRAMES));
    for (size_t i = 0; i < want->slowest_count; i++) NUMBER(slowest[i].start), NUMBER(slowest[i].duration);
    describe_histogram(&want->durations, got ? &got->durations : NULL);
}

#define COUNT(array)                                                                                         \
    (got ? assert_int_equal(got->array.count, want->array.count)                                             \
         : (void)TL_EXTEND(&want->array, 1 + below(5)))

static void describe_totals(struct tl_run_totals *want, const struct tl_run_totals *got) {
    COUNT(kept), COUNT(triggers), COUNT(spans.rows), COUNT(frames.series), NUMBER(spans.paused);
    for (size_t i = 0; i < want->kept.count; i++) {
        IS(kept.items[i].since, (i ? want->kept.items[i - 1].until : 0) + draw_bits(60));
        IS(kept.items[i].until, want->kept.items[i].since + draw_bits(60));
    }
    for (size_t i = 0; i < want->triggers.count; i++)
        TEXT(triggers.items[i].text), NUMBER(triggers.items[i].fired), NUMBER(triggers.items[i].kept);
    for (size_t i = 0; i < want->spans.rows.count; i++) {
        IS(spans.rows.items[i].site, i + 8 * draw_bits(21));
        describe_sum(&want->spans.rows.items[i], got ? &got->spans.rows.items[i] : NULL);
    }
    for (size_t i = 0; i < want->frames.series.count; i++)
        describe_series(&want->frames.series.items[i], got ? &got->frames.series.items[i] : NULL);
}

static void run_totals_come_back(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS / 100; round++) {
        struct tl_run_totals want = {0}, got = {0};
        struct tl_buffer plain = {0}, block = {0};
        describe_totals(&want, NULL);
        tl_put_run_totals(&plain, &want, &(struct tl_span_sums){0});
        tl_put_block(&block, &plain, (struct tl_packer){0});
        struct scratch scratch = scratch_begin();
        struct tl_chunk_entry entry = {.kind = TL_CHUNK_TOTALS, .size = (uint32_t)block.size};
        tl_write_chunk(scratch.writer, &entry, block.bytes);
        struct tl_capture *capture = scratch_capture(&scratch);
        assert_true(tl_run_totals_read(capture, &got));
        describe_totals(&want, &got);
        tl_run_totals_release(&want), tl_run_totals_release(&got);
        tl_buffer_release(&plain), tl_buffer_release(&block);
        tl_capture_close(capture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_and_cut_ones_fail),
        cmocka_unit_test(events_come_back),
        cmocka_unit_test(blocks_come_back_however_well_they_compress),
        cmocka_unit_test(digests_come_back),
        cmocka_unit_test(run_totals_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
