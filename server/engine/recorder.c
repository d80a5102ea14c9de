// Records commands from many jobs into one batch, in waves.
#include "server/engine/recorder.h"

#include "server/arithmetic.h"
#include "server/engine/blame.h"
#include "server/engine/kernel.h"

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

void recorder_begin(struct recorder *recorder, struct gpu_queue *queue)
{
    recorder->queue = queue;
    recorder->command_count = 0;
    recorder->bundled = 0;
    recorder->rest_batches -= recorder->rest_batches > 0;
    recorder->last_wave = 0;
    recorder->launches_nothing = false;
    waves_begin(&recorder->waves);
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
        bound[i] =
            (struct gpu_bound){range_span(use->range), use->range.buffer->holding.image, use->view};
    }
    switch (command->kind) {
    case COMMAND_FILL:
        gpu_record_fill(queue, bound[0].span, *payload);
        break;
    case COMMAND_CLEAR:
        gpu_record_clear(queue, bound[0].image, payload);
        break;
    case COMMAND_COPY:
        gpu_record_copy(queue, bound[0].span, bound[1].span);
        break;
    case COMMAND_COPY_TEXELS:
        gpu_record_copy_texels(queue, bound, (const struct gpu_box *)payload);
        break;
    case COMMAND_DRAW:
        gpu_record_draw(queue, use_of(command, 0)->range.buffer->holding.canvas, bound[0].image,
                        bound + 1, payload);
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

static bool record_bundle(const struct recorder *recorder, const struct open_bundle *open)
{
    const struct command *first = open->commands[0];
    struct gpu_bundle bundle; // too large to clear
    bundle.pipeline = first->program->twin;
    bundle.count = open->count;
    memcpy(bundle.groups, first->groups, sizeof bundle.groups);
    for (uint32_t job = 0; job < open->count; job++) {
        bundle.pushes[job] = payload_of(open->commands[job]);
        for (uint32_t i = 0; i < first->use_count; i++) {
            bundle.spans[i][job] = range_span(use_of(open->commands[job], i)->range);
        }
    }
    return gpu_record_bundle(recorder->queue, &bundle);
}

static void close_bundle(struct recorder *recorder, struct open_bundle *open)
{
    if (open->count >= LEAST_BUNDLE && record_bundle(recorder, open)) {
        recorder->bundled += open->count;
        recorder->engine->bundled += open->count;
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

// NULL if the command is to be recorded by itself.
static struct open_bundle *bundle_for(struct recorder *recorder, const struct command *command)
{
    struct program *program = command->program;
    if (!recorder->engine->bundles || recorder->launches_nothing || recorder->rest_batches ||
        command->kind != COMMAND_DISPATCH || !program->width || command->groups[2] > 1 ||
        (uint64_t)command->groups[0] * command->groups[1] > MOST_BUNDLED_GROUPS) {
        return NULL;
    }
    if (!program->twin) {
        if (program_wants_twin(program, recorder->waves.batch)) {
            const struct kernel *kernel = command->kernel;
            program_make_twin(program, recorder->engine,
                              kernel ? blame_mark(command->job->client, kernel->fingerprint)
                                     : (struct mark){0});
        }
        return NULL;
    }
    for (struct open_bundle *open = recorder->bundles;
         open < recorder->bundles + recorder->bundle_count; open++) {
        const struct command *first = open->commands[0];
        if (first->program == program &&
            memcmp(first->groups, command->groups, sizeof first->groups) == 0) {
            return open;
        }
    }
    if (recorder->bundle_count == RECORDER_BUNDLES) {
        close_bundles(recorder);
    }
    return &recorder->bundles[recorder->bundle_count++];
}

// Within a wave, the order of commands makes no difference.
static void record_in_wave(struct recorder *recorder, const struct command *command)
{
    struct open_bundle *open = bundle_for(recorder, command);
    if (!open) {
        record(recorder, command);
        return;
    }
    if (open->count == command->program->width) {
        close_bundle(recorder, open);
    }
    open->commands[open->count++] = command;
}

// Nothing has touched a stale buffer, so its clearing can always go in the first wave.
static void clear(struct recorder *recorder, struct buffer *buffer)
{
    if (buffer_is_texture(buffer)) {
        gpu_record_first_use(recorder->queue, buffer->holding.image);
    } else {
        gpu_record_fill(recorder->queue, buffer->slot.span, 0);
    }
    waves_note(&recorder->waves, &buffer->history, (struct touch){0, UINT64_MAX, true}, 0);
    buffer->stale = false;
}

// Devices check bounds in words, so a kernel can reach the rest of a word that it binds in part.
static struct touch touch_of(const struct command *command, const struct use *use)
{
    uint64_t end = use->range.offset + use->range.size;
    return (struct touch){use->range.offset, command->program ? round_up(end, 4) : end,
                          use->writes};
}

void recorder_add(struct recorder *recorder, struct command *command)
{
    uint32_t wave = 0;
    for (uint32_t i = 0; i < command->use_count; i++) {
        const struct use *use = use_of(command, i);
        struct buffer *buffer = use->range.buffer;
        if (buffer->stale) {
            clear(recorder, buffer);
        }
        wave = larger(wave,
                      waves_earliest(&recorder->waves, &buffer->history, touch_of(command, use)));
    }
    for (uint32_t i = 0; i < command->use_count; i++) {
        const struct use *use = use_of(command, i);
        if (!use->range.buffer->conflict_free) {
            waves_note(&recorder->waves, &use->range.buffer->history, touch_of(command, use), wave);
        }
    }
    recorder->command_count++;
    if (wave == 0) {
        record_in_wave(recorder, command);
        return;
    }
    command->next_in_wave = recorder->in_wave[wave];
    recorder->in_wave[wave] = command;
    recorder->last_wave = larger(recorder->last_wave, wave);
}

void recorder_end(struct recorder *recorder)
{
    close_bundles(recorder);
    for (uint32_t wave = 1; wave <= recorder->last_wave; wave++) {
        gpu_record_barrier(recorder->queue);
        for (struct command *command = recorder->in_wave[wave]; command;
             command = command->next_in_wave) {
            record_in_wave(recorder, command);
        }
        close_bundles(recorder);
        recorder->in_wave[wave] = NULL;
    }
}

void recorder_learn(struct recorder *recorder, size_t bundled, size_t commands,
                    uint64_t nanoseconds)
{
    if (bundled < LEAST_JUDGED_COMMANDS ||
        recorder->engine->start->settings->bundling == WHEN_ALWAYS) {
        return;
    }
    recorder->slow_streak =
        nanoseconds > commands * SLOW_COMMAND_NS ? recorder->slow_streak + 1 : 0;
    if (recorder->slow_streak == SLOW_STREAK) {
        recorder->slow_streak = 0;
        recorder->rest_batches = REST_BATCHES;
    }
}
