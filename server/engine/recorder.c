// Records commands from many jobs into one batch, in waves.
#include "server/engine/recorder.h"

#include "server/arithmetic.h"
#include "server/engine/job.h"

void recorder_begin(struct recorder *recorder, struct gpu_queue *queue)
{
    recorder->queue = queue;
    recorder->command_count = 0;
    recorder->last_wave = 0;
    recorder->launches_nothing = false;
    waves_begin(&recorder->waves);
}

static const struct use *use_of(const struct command *command, uint32_t index)
{
    return &command->job->arrays.uses.items[command->first_use + index];
}

static void record(const struct recorder *recorder, const struct command *command)
{
    struct gpu_queue *queue = recorder->queue;
    const uint32_t *payload = command->job->arrays.payloads.items + command->payload;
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
        gpu_record_arguments(queue, command->pipeline, bound, payload);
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
    return (struct touch){use->range.offset, command->pipeline ? round_up(end, 4) : end,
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
        record(recorder, command);
        return;
    }
    command->next_in_wave = recorder->in_wave[wave];
    recorder->in_wave[wave] = command;
    recorder->last_wave = larger(recorder->last_wave, wave);
}

void recorder_end(struct recorder *recorder)
{
    for (uint32_t wave = 1; wave <= recorder->last_wave; wave++) {
        gpu_record_barrier(recorder->queue);
        for (struct command *command = recorder->in_wave[wave]; command;
             command = command->next_in_wave) {
            record(recorder, command);
        }
        recorder->in_wave[wave] = NULL;
    }
}
