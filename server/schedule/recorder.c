// Records commands from many jobs into one batch, by barrier level.
#include "server/schedule/recorder.h"

#include "server/base/arithmetic.h"
#include "server/resource/kernel.h"

enum {
    // Fewer are as quick one by one.
    LEAST_BUNDLE = 3,
    // A larger dispatch is worth its own cost, and reads its constants faster without a bundle.
    MOST_BUNDLED_GROUPS = 256,
    // Jobs that take this long in a bundle gain nothing by it, and may lose much: when many groups
    // at once scatter stores over the bus, the GPU no longer merges them. After a streak of such
    // batches, bundling rests.
    SLOW_COMMAND_NS = 3000,
    LEAST_JUDGED_COMMANDS = 16,
    SLOW_STREAK = 4,
    REST_BATCHES = 1024,
};

void recorder_begin(struct recorder *recorder, struct gpu_queue *queue, struct footprint *footprint)
{
    recorder->queue = queue;
    recorder->footprint = footprint;
    footprint->count = 0;
    recorder->command_count = 0;
    recorder->bundled = 0;
    recorder->rest_batches -= recorder->rest_batches > 0;
    recorder->last_level = 0;
    recorder->has_only_dispatches = true;
    recorder->launches_nothing = false;
    hazards_begin(&recorder->hazards);
}

static const struct use *use_of(const struct command *command, uint32_t index)
{
    return &command->job->arrays.uses.items[command->first_use + index];
}

static const uint32_t *payload_of(const struct command *command)
{
    return command->job->arrays.payloads.items + command->payload;
}

static void record(const struct recorder *recorder, const struct command *command)
{
    struct gpu_queue *queue = recorder->queue;
    const uint32_t *payload = payload_of(command);
    struct gpu_bound bound[LIMIT_KERNEL_RESOURCES + 1];
    bound[0] = bound[1] = (struct gpu_bound){0};
    for (uint32_t i = 0; i < command->use_count; i++) {
        const struct use *use = use_of(command, i);
        bound[i] = use->texture
                       ? (struct gpu_bound){.image = use->texture->resource.dedicated->image,
                                            .view = use->view}
                       : (struct gpu_bound){range_span(use->range), .view = use->view};
    }
    switch (command->kind) {
    case COMMAND_FILL:
        gpu_record_fill(queue, bound[0].span, *payload);
        break;
    case COMMAND_CLEAR:
        gpu_record_clear(queue, &bound[0], payload);
        break;
    case COMMAND_COPY:
        gpu_record_copy(queue, bound[0].span, bound[1].span);
        break;
    case COMMAND_COPY_TEXELS:
        gpu_record_copy_texels(queue, bound, (const struct gpu_box *)payload);
        break;
    case COMMAND_DRAW:
        gpu_record_draw(queue, use_resource(use_of(command, 0))->dedicated->render_target,
                        bound[0].image, bound + 1, payload);
        break;
    case COMMAND_DISPATCH:
    case COMMAND_DISPATCH_INDIRECT:
        gpu_record_arguments(queue, command->program->pipeline, bound, payload);
        if (recorder->launches_nothing) {
            gpu_record_dispatch(queue, (uint32_t[3]){0});
        } else if (command->kind == COMMAND_DISPATCH) {
            gpu_record_dispatch(queue, command->groups);
        } else {
            gpu_record_dispatch_indirect(
                queue, range_span(use_of(command, command->use_count - 1)->range));
        }
        break;
    }
}

static void record_bundle(struct recorder *recorder, const struct open_bundle *open)
{
    const struct command *first = open->commands[0];
    struct gpu_bundle bundle; // too large to clear
    bundle.pipeline = first->program->batched;
    bundle.count = open->count;
    memcpy(bundle.groups, first->groups, sizeof bundle.groups);
    for (uint32_t job = 0; job < open->count; job++) {
        bundle.entries[job] = &open->commands[job]->table_entry;
    }
    gpu_record_bundle(recorder->queue, &bundle);
    recorder->bundled += open->count;
    recorder->bundled_ever += open->count;
}

static void close_bundle(struct recorder *recorder, struct open_bundle *open)
{
    if (open->count >= LEAST_BUNDLE) {
        record_bundle(recorder, open);
    } else {
        for (uint32_t job = 0; job < open->count; job++) {
            record(recorder, open->commands[job]);
        }
    }
    open->count = 0;
}

static void close_bundles(struct recorder *recorder)
{
    while (recorder->bundle_count) {
        close_bundle(recorder, &recorder->bundles[--recorder->bundle_count]);
    }
}

static bool may_bundle(struct recorder *recorder, const struct command *command)
{
    struct program *program = command->program;
    if (command->kind != COMMAND_DISPATCH || !program->width || command->groups[2] > 1 ||
        (uint64_t)command->groups[0] * command->groups[1] > MOST_BUNDLED_GROUPS) {
        return false;
    }
    if (!program->batched) {
        const struct kernel *kernel = command->kernel;
        program_count_dispatch(program, command->job->device, recorder->hazards.batch,
                               kernel
                                   ? context_kernel_use(command->job->context, kernel->fingerprint)
                                   : (struct kernel_use){0});
    }
    return program->batched != NULL;
}

static bool enter_in_table(const struct recorder *recorder, struct command *command)
{
    if (gpu_table_find(recorder->queue, &command->table_entry)) {
        return true;
    }
    struct gpu_span spans[GPU_BUNDLE_BINDINGS];
    for (uint32_t i = 0; i < command->use_count; i++) {
        spans[i] = range_span(use_of(command, i)->range);
    }
    return gpu_table_enter(recorder->queue, &command->table_entry, command->program->batched, spans,
                           payload_of(command));
}

static bool is_long_enough_to_bundle(const struct command *level)
{
    int count = 0;
    for (; level && count < LEAST_BUNDLE; level = level->next_in_level) {
        count++;
    }
    return count == LEAST_BUNDLE;
}

// The table cannot change once the batch has used it, so this comes before any level is recorded.
static void fill_table(struct recorder *recorder)
{
    for (uint32_t level = 0; level <= recorder->last_level; level++) {
        struct command *command = recorder->in_level[level];
        if (!is_long_enough_to_bundle(command)) {
            continue;
        }
        for (; command; command = command->next_in_level) {
            command->is_in_table =
                may_bundle(recorder, command) && enter_in_table(recorder, command);
        }
    }
    gpu_table_close(recorder->queue);
}

static struct open_bundle *bundle_for(struct recorder *recorder, const struct command *command)
{
    for (struct open_bundle *open = recorder->bundles;
         open < recorder->bundles + recorder->bundle_count; open++) {
        const struct command *first = open->commands[0];
        if (first->program == command->program &&
            first->table_entry.page == command->table_entry.page &&
            memcmp(first->groups, command->groups, sizeof first->groups) == 0) {
            return open;
        }
    }
    if (recorder->bundle_count == RECORDER_BUNDLES) {
        close_bundles(recorder);
    }
    return &recorder->bundles[recorder->bundle_count++];
}

// Within a level, the order of commands makes no difference.
static void record_in_level(struct recorder *recorder, const struct command *command)
{
    if (!command->is_in_table) {
        record(recorder, command);
        return;
    }
    struct open_bundle *open = bundle_for(recorder, command);
    if (open->count == GPU_BUNDLE_JOBS) {
        close_bundle(recorder, open);
    }
    open->commands[open->count++] = command;
}

// Nothing has used the resource yet, so its clearing can always go in the first level.
static void clear(struct recorder *recorder, const struct use *use)
{
    struct resource *resource = use_resource(use);
    if (use->texture) {
        gpu_record_first_use(recorder->queue, resource->dedicated->image);
    } else {
        gpu_record_fill(recorder->queue, use->range.buffer->slot.span, 0);
    }
    const struct access whole = {0, UINT64_MAX, true};
    hazards_add(&recorder->hazards, &resource->hazards, whole, 0);
    footprint_add(recorder->footprint, resource, whole);
    resource->needs_clear = false;
    recorder->has_only_dispatches = false;
}

// Devices check bounds in words, so a kernel can reach the rest of a word that it binds in part.
static struct access access_of(const struct command *command, const struct use *use)
{
    uint64_t end = use->range.offset + use_size(use);
    return (struct access){use->range.offset, command->program ? round_up(end, 4) : end,
                           use->writes};
}

void recorder_add(struct recorder *recorder, struct command *command)
{
    uint32_t level = 0;
    for (uint32_t i = 0; i < command->use_count; i++) {
        const struct use *use = use_of(command, i);
        struct resource *resource = use_resource(use);
        if (resource->needs_clear) {
            clear(recorder, use);
        }
        level = larger(level, hazards_earliest(&recorder->hazards, &resource->hazards,
                                               access_of(command, use)));
    }
    for (uint32_t i = 0; i < command->use_count; i++) {
        const struct use *use = use_of(command, i);
        if (!use_resource(use)->conflict_free) {
            hazards_add(&recorder->hazards, &use_resource(use)->hazards, access_of(command, use),
                        level);
            footprint_add(recorder->footprint, use_resource(use), access_of(command, use));
        }
    }
    recorder->command_count++;
    recorder->has_only_dispatches &= command->kind == COMMAND_DISPATCH;
    command->is_in_table = false;
    command->next_in_level = recorder->in_level[level];
    recorder->in_level[level] = command;
    recorder->last_level = larger(recorder->last_level, level);
}

void recorder_end(struct recorder *recorder)
{
    if (recorder->bundles_at_all && !recorder->launches_nothing && !recorder->rest_batches) {
        fill_table(recorder);
    }
    for (uint32_t level = 0; level <= recorder->last_level; level++) {
        if (level) {
            gpu_record_barrier(recorder->queue, recorder->has_only_dispatches);
        }
        for (struct command *command = recorder->in_level[level]; command;
             command = command->next_in_level) {
            record_in_level(recorder, command);
        }
        close_bundles(recorder);
        recorder->in_level[level] = NULL;
    }
}

void recorder_learn(struct recorder *recorder, size_t bundled, size_t commands,
                    uint64_t nanoseconds)
{
    if (bundled < LEAST_JUDGED_COMMANDS || recorder->bundles_always) {
        return;
    }
    recorder->slow_streak =
        nanoseconds > commands * SLOW_COMMAND_NS ? recorder->slow_streak + 1 : 0;
    if (recorder->slow_streak == SLOW_STREAK) {
        recorder->slow_streak = 0;
        recorder->rest_batches = REST_BATCHES;
    }
}
