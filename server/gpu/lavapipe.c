// Works around lavapipe, the CPU driver. Some of its releases silently end long loops, and it
// compiles a kernel to machine code only at the first dispatch, on its one queue.
#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#include "server/gpu/private.h"

enum {
    ITERATIONS = 100000,
    STAND_IN_BYTES = 256,
};

static const uint32_t code[] =
#include "loop_probe.inc"
    ;

static void signal_end(void *ended)
{
    sem_post(ended);
}

// Makes one dispatch on a queue of its own, and waits for it. Its images must be new.
static enum status run(struct gpu *gpu, const struct gpu_pipeline *pipeline,
                       const struct gpu_bound *bindings, uint32_t binding_count, const void *push,
                       uint32_t groups, struct error *error)
{
    sem_t ended;
    sem_init(&ended, 0, 0);
    struct gpu_queue *queue = NULL;
    if (gpu_queue_create(gpu, GPU_LATENCY, signal_end, &ended, &queue, error) ||
        gpu_queue_begin(queue, 0, error)) {
        goto done;
    }
    for (uint32_t i = 0; i < binding_count; i++) {
        if (bindings[i].image) {
            gpu_record_first_use(queue, bindings[i].image);
        }
    }
    gpu_record_arguments(queue, pipeline, bindings, push);
    gpu_record_dispatch(queue, (uint32_t[]){groups, 1, 1});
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
        !run(gpu, pipeline, &(struct gpu_bound){result}, 1, &(uint32_t){ITERATIONS}, 1, error)) {
        uint32_t iterations = *(const uint32_t *)gpu_span_data(result);
        *limit = iterations < ITERATIONS ? iterations : 0;
    }
    gpu_block_destroy(result.block);
    gpu_pipeline_destroy(pipeline);
    return error->status;
}

// The device has an instance of its own, whose end waits until Mesa has written its cache.
void gpu_precompile(const struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                    const struct gpu_stand_in *stand_ins)
{
    static const uint8_t push[GPU_MAX_PUSH_BYTES];
    struct error error = {0};
    struct gpu *spare = NULL;
    if (gpu_create(&(struct gpu_desc){gpu->info.name, .is_spare = true}, &spare, &error)) {
        return;
    }
    struct gpu_pipeline *pipeline = NULL;
    struct gpu_span span = {.size = STAND_IN_BYTES};
    struct gpu_image *images[LIMIT_KERNEL_RESOURCES] = {0};
    struct gpu_bound bindings[LIMIT_KERNEL_RESOURCES] = {0};
    gpu_block_create(spare, GPU_DEVICE, span.size, &span.block, &error);
    for (uint32_t i = 0; i < desc->binding_count && !error.status; i++) {
        if (stand_ins[i].image.mips) {
            gpu_image_create(spare, &stand_ins[i].image, &images[i], &error);
        }
        bindings[i] = (struct gpu_bound){span, images[i], stand_ins[i].view};
    }
    if (!error.status && !gpu_pipeline_create(spare, desc, &pipeline, &error)) {
        run(spare, pipeline, bindings, desc->binding_count, push, 0, &error);
    }
    for (uint32_t i = 0; i < desc->binding_count; i++) {
        gpu_image_destroy(images[i]);
    }
    gpu_pipeline_destroy(pipeline);
    gpu_block_destroy(span.block);
    gpu_destroy(spare);
}
