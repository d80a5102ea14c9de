// Finds out whether the driver ends long loops early, as some releases of lavapipe silently do.
#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#include "server/gpu/gpu.h"

enum {
    ITERATIONS = 100000
};

static const uint32_t code[] =
#include "loop_probe.inc"
    ;

static void signal_end(void *ended)
{
    sem_post(ended);
}

static enum status run(struct gpu *gpu, const struct gpu_pipeline *pipeline, struct gpu_span result,
                       struct error *error)
{
    sem_t ended;
    sem_init(&ended, 0, 0);
    struct gpu_queue *queue = NULL;
    if (gpu_queue_create(gpu, GPU_LATENCY, signal_end, &ended, &queue, error) ||
        gpu_queue_begin(queue, 0, error)) {
        goto done;
    }
    gpu_record_arguments(queue, pipeline, &(struct gpu_bound){result}, &(uint32_t){ITERATIONS});
    gpu_record_dispatch(queue, (uint32_t[]){1, 1, 1});
    if (!gpu_queue_submit(queue, (struct gpu_order){0}, error)) {
        gpu_queue_watch(queue, 1);
        TEMP_FAILURE_RETRY(sem_wait(&ended));
        gpu_queue_poll(queue, &(uint64_t){0}, error);
    }
done:
    gpu_queue_destroy(queue);
    sem_destroy(&ended);
    return error->status;
}

enum status gpu_probe_loop_limit(struct gpu *gpu, uint32_t *limit, struct error *error)
{
    const struct gpu_pipeline_desc desc = {
        .code = code, .code_size = sizeof code, .binding_count = 1, .push_size = sizeof(uint32_t)};
    struct gpu_pipeline *pipeline = NULL;
    struct gpu_span result = {.size = 2 * sizeof(uint32_t)};
    if (!gpu_pipeline_create(gpu, &desc, &pipeline, error) &&
        !gpu_block_create(gpu, GPU_HOST, result.size, &result.block, error) &&
        !run(gpu, pipeline, result, error)) {
        uint32_t iterations = *(const uint32_t *)gpu_span_data(result);
        *limit = iterations < ITERATIONS ? iterations : 0;
    }
    gpu_block_destroy(result.block);
    gpu_pipeline_destroy(pipeline);
    return error->status;
}
