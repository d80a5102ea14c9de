// One client's part of `kiln bench`: keeps depth jobs in flight, times them and checks them.
//
// Each job in flight has a slot of its own in two shared buffers. Before a job, a few depths spread
// over its map change, and its callback checks those, so a job that did not run cannot pass.
// Checking every pixel there would delay the next job. Instead one more slot than the jobs need
// stands aside with a result, and is audited a slice at a time while the client waits anyway.
#include "client/cli/bench/load.h"

#include <stdlib.h>
#include <sys/param.h>

#include "client/cli/support/clock.h"

enum {
    OFFSET = 10,
    LEVELS = 1 << 16, // of depth: few enough that a product with OFFSET is exact
    STAMPS = 8,
    SLOT_ALIGNMENT = 256 / sizeof(float),
    // A slice must take less time than a job: more slices are safer, and fewer audit more results.
    AUDIT_SLICES = 64,
    LEAST_SLICE_PIXELS = 1024,
};

// The depth job as a Unity project would have it: with the built-in's algorithm, or in the simplest
// way, whose stores are scattered.
static const char user_source[] =
    "#pragma kernel Depth\n"
    "\n"
    "StructuredBuffer<float> depth;\n"
    "uint width;\n"
    "uint count;\n"
    "float offset;\n"
    "\n"
    "float3 Position(uint pixel)\n"
    "{\n"
    "    return float3(pixel % width, pixel / width, depth[pixel] * offset);\n"
    "}\n"
    "\n"
    "#ifdef SCATTERED\n"
    "RWStructuredBuffer<float3> positions;\n"
    "\n"
    "[numthreads(256, 1, 1)]\n"
    "void Depth(uint3 id : SV_DispatchThreadID)\n"
    "{\n"
    "    if (id.x < count) {\n"
    "        positions[id.x] = Position(id.x);\n"
    "    }\n"
    "}\n"
    "#else\n"
    "RWStructuredBuffer<float> positions;\n"
    "groupshared float3 tile[256];\n"
    "\n"
    "[numthreads(256, 1, 1)]\n"
    "void Depth(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID,\n"
    "           uint thread : SV_GroupIndex)\n"
    "{\n"
    "    tile[thread] = Position(id.x);\n"
    "    GroupMemoryBarrierWithGroupSync();\n"
    "    for (uint i = thread; i < 768 && 768 * group.x + i < 3 * count; i += 256) {\n"
    "        positions[768 * group.x + i] = tile[i / 3][i % 3];\n"
    "    }\n"
    "}\n"
    "#endif\n";

struct slot {
    struct load *load;
    struct slot *next_idle;
    size_t first_pixel; // in both buffers
    size_t first_stamp;
    uint64_t submitted_ns;
    bool needs_audit; // it holds a result that is right so far
};

struct load {
    struct invocation *call;
    size_t width, pixels, stamp_spacing;
    kiln_buffer *depth_buffer, *position_buffer;
    float *depths;
    const float *positions;
    kiln_kernel *kernel; // NULL for the built-in
    kiln_job *job;
    kiln_argument *depth_range, *position_range;
    uint64_t random;

    uint64_t deadline_ns;
    struct tally *tally;
    uint32_t in_flight, pending;
    struct slot *idle;
    struct slot *audited;
    size_t audited_pixels;
    struct slot slots[]; // in_flight + 1
};

// Knuth's linear congruential generator, which is cheap enough to call for every pixel.
static uint32_t next_random(struct load *load)
{
    load->random = load->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(load->random >> 32);
}

static void change_depth(struct load *load, size_t index)
{
    float depth;
    do {
        depth = (float)(1 + next_random(load) % LEVELS) / LEVELS;
    } while (depth == load->depths[index]);
    load->depths[index] = depth;
}

static bool is_right(const struct slot *slot, size_t from, size_t count)
{
    const struct load *load = slot->load;
    const float *depth = load->depths + slot->first_pixel + from;
    const float *position = load->positions + 3 * (slot->first_pixel + from);
    size_t x = from % load->width;
    size_t y = from / load->width;
    for (size_t i = 0; i < count; i++, position += 3) {
        if (position[0] != (float)x || position[1] != (float)y ||
            position[2] != depth[i] * OFFSET) {
            return false;
        }
        if (++x == load->width) {
            x = 0;
            y++;
        }
    }
    return true;
}

static void make_idle(struct slot *slot)
{
    slot->next_idle = slot->load->idle;
    slot->load->idle = slot;
}

static void finish_audit(struct slot *slot, bool right)
{
    slot->needs_audit = false;
    slot->load->tally->verified_whole++;
    slot->load->tally->wrong += !right;
}

static void audit_slice(struct load *load)
{
    struct slot *slot = load->audited;
    size_t from = load->audited_pixels;
    size_t count = MIN(load->pixels - from, MAX(load->pixels / AUDIT_SLICES, LEAST_SLICE_PIXELS));
    bool right = is_right(slot, from, count);
    // New depths, so that a later audit cannot be satisfied by what is left of this result.
    for (size_t i = from; i < from + count; i++) {
        change_depth(load, slot->first_pixel + i);
    }
    load->audited_pixels += count;
    if (!right || load->audited_pixels == load->pixels) {
        finish_audit(slot, right);
        make_idle(slot);
        load->audited = NULL;
        load->audited_pixels = 0;
    }
}

static kiln_done_fn on_done;

static void submit_more(struct load *load)
{
    while (load->pending < load->in_flight && !load->call->error.status) {
        struct slot *slot = load->idle;
        slot->needs_audit = false;
        slot->first_stamp = next_random(load) % load->stamp_spacing;
        for (size_t i = slot->first_stamp; i < load->pixels; i += load->stamp_spacing) {
            change_depth(load, slot->first_pixel + i);
        }
        slot->submitted_ns = clock_now_ns();
        kiln_argument_move(load->depth_range, slot->first_pixel * sizeof(float));
        kiln_argument_move(load->position_range, slot->first_pixel * sizeof(float[3]));
        kiln_status status = kiln_job_submit(load->job, on_done, slot);
        // When the library is busy, the next completion tries again.
        if ((status == KILN_BUSY && load->pending) || command_check(load->call, status)) {
            return;
        }
        load->idle = slot->next_idle;
        load->pending++;
    }
}

static void on_done(void *user, const kiln_result *result)
{
    uint64_t now = clock_now_ns();
    struct slot *slot = user;
    struct load *load = slot->load;
    load->pending--;
    if (result->status) {
        error_set(&load->call->error, (enum status)result->status, "%s", result->message);
        return;
    }
    bool right = true;
    for (size_t i = slot->first_stamp; i < load->pixels; i += load->stamp_spacing) {
        right &= is_right(slot, i, 1);
    }
    load->tally->jobs++;
    load->tally->wrong += !right;
    load->tally->finished_ns = now;
    histogram_add(&load->tally->latency_ns, now - slot->submitted_ns);

    slot->needs_audit = right;
    if (right && !load->audited) {
        load->audited = slot;
    } else {
        make_idle(slot);
    }
    if (now < load->deadline_ns) {
        submit_more(load);
    }
}

enum status load_run(struct load *load, uint64_t deadline_ns, struct tally *tally)
{
    struct invocation *call = load->call;
    load->deadline_ns = deadline_ns;
    load->tally = tally;
    submit_more(load);
    while (load->pending && !command_check(call, kiln_flush(call->client))) {
        if (load->audited) {
            audit_slice(load);
        }
        command_check(call, kiln_dispatch(call->client, -1));
    }
    if (call->error.status) {
        kiln_finish(call->client); // no callback may outlive the load
        return call->error.status;
    }
    while (load->audited) {
        audit_slice(load);
    }
    for (struct slot *slot = load->idle; slot; slot = slot->next_idle) {
        if (slot->needs_audit) {
            finish_audit(slot, is_right(slot, 0, load->pixels));
        }
    }
    return STATUS_OK;
}

static enum status create_shared(struct invocation *call, uint64_t size, kiln_buffer **buffer)
{
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = size, .shared = true);
    return command_check(call, kiln_buffer_create(call->client, &desc, buffer));
}

static enum status load_user_kernel(struct load *load, bool scattered)
{
    const char *const defines[] = {scattered ? "SCATTERED" : NULL, NULL};
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .path = "Depth.compute",
                                      .source = user_source, .defines = defines);
    return command_check(load->call, kiln_kernel_load(load->call->client, &desc, &load->kernel));
}

static enum status prepare_job(struct load *load, struct extent size)
{
    load->job = kiln_job_create(load->call->client);
    if (!load->job) {
        return error_no_memory(&load->call->error);
    }
    kiln_step *step;
    if (load->kernel) {
        uint32_t count = (uint32_t)load->pixels;
        step = kiln_job_dispatch(load->job, load->kernel, KILN_THREADS, count, 1, 1);
        kiln_step_set_number(step, "count", count);
    } else {
        step = kiln_job_builtin(load->job, "depth");
        kiln_step_set_number(step, "height", size.size[1]);
    }
    load->depth_range =
        kiln_step_bind_range(step, "depth", load->depth_buffer, 0, load->pixels * sizeof(float));
    load->position_range = kiln_step_bind_range(step, "positions", load->position_buffer, 0,
                                                load->pixels * sizeof(float[3]));
    kiln_step_set_number(step, "width", size.size[0]);
    kiln_step_set_number(step, "offset", OFFSET);
    return command_check(load->call, kiln_job_prepare(load->job));
}

struct load *load_create(struct invocation *call, const struct load_desc *desc, uint64_t seed)
{
    size_t slot_count = (size_t)desc->in_flight + 1;
    struct load *load = calloc(1, sizeof *load + slot_count * sizeof *load->slots);
    if (!load) {
        error_no_memory(&call->error);
        return NULL;
    }
    load->call = call;
    load->width = desc->size.size[0];
    load->pixels = load->width * desc->size.size[1];
    load->stamp_spacing = howmany(load->pixels, STAMPS);
    load->in_flight = desc->in_flight;
    load->random = seed;

    size_t slot_pixels = roundup(load->pixels, SLOT_ALIGNMENT);
    size_t all_pixels = slot_count * slot_pixels;
    if (create_shared(call, all_pixels * sizeof(float), &load->depth_buffer) ||
        create_shared(call, all_pixels * sizeof(float[3]), &load->position_buffer) ||
        ((desc->hlsl || desc->scattered) && load_user_kernel(load, desc->scattered)) ||
        prepare_job(load, desc->size)) {
        load_destroy(load);
        return NULL;
    }
    load->depths = kiln_buffer_data(load->depth_buffer);
    load->positions = kiln_buffer_data(load->position_buffer);
    for (size_t i = 0; i < all_pixels; i++) {
        change_depth(load, i);
    }
    for (size_t i = 0; i < slot_count; i++) {
        load->slots[i] = (struct slot){.load = load, .first_pixel = i * slot_pixels};
        make_idle(&load->slots[i]);
    }
    return load;
}

void load_destroy(struct load *load)
{
    if (load) {
        kiln_job_destroy(load->job);
        kiln_kernel_destroy(load->kernel);
        kiln_buffer_destroy(load->position_buffer);
        kiln_buffer_destroy(load->depth_buffer);
        free(load);
    }
}
