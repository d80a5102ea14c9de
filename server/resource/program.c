// A kernel's pipeline, and its batched variant.
#include "server/resource/program.h"

#include "server/base/log.h"
#include "server/compile/bundle.h"

enum {
    // A batched variant costs the driver a compilation, on another thread.
    REPEATS_FOR_BATCHED = 64,
};

struct batched_task {
    struct task task;
    struct gpu *gpu;
    struct program *program;
    struct gpu_pipeline *batched;
};

enum status program_create(struct program *program, struct gpu *gpu,
                           const struct gpu_pipeline_desc *desc, struct error *error)
{
    program->desc = *desc;
    program->width = gpu_bundle_width(gpu, desc);
    return gpu_pipeline_create(gpu, desc, &program->pipeline, error);
}

void program_free(struct program *program)
{
    gpu_pipeline_destroy(program->pipeline);
    gpu_pipeline_destroy(program->batched);
}

// Only the compiler process ever parses a client's SPIR-V.
static enum status write_batched_code(const struct program *program, struct writer *code,
                                      struct error *error)
{
    const struct gpu_pipeline_desc *desc = &program->desc;
    if (!program->code_owner) {
        return bundle_rewrite((struct text){(const char *)desc->code, desc->code_size},
                              (struct bundle_shape){program->width, desc->binding_count}, code,
                              error);
    }
    if (program->refusal.size) {
        return error_set(error, STATUS_UNSUPPORTED, "%.*s", TEXT_ARGUMENTS(program->refusal));
    }
    writer_raw(code, program->batched_code.data, program->batched_code.size); // which aligns it
    return code->failed ? error_no_memory(error) : STATUS_OK;
}

static void create_batched(struct task *task)
{
    struct batched_task *work = (struct batched_task *)task;
    struct gpu_pipeline_desc desc = work->program->desc;
    desc.width = work->program->width;
    struct writer code = {0};
    if (!write_batched_code(work->program, &code, &task->error)) {
        desc.code = (const uint32_t *)code.bytes.items;
        desc.code_size = code.bytes.count;
        gpu_pipeline_create(work->gpu, &desc, &work->batched, &task->error);
    }
    writer_free(&code);
}

static void install_batched(struct task *task)
{
    struct batched_task *work = (struct batched_task *)task;
    if (task->error.status) {
        log_line("a kernel's jobs will not be bundled: %s", task->error.message);
    }
    work->program->batched = work->batched;
    object_release(work->program->code_owner);
    task_end(task);
}

void program_count_dispatch(struct program *program, struct device *device, uint64_t batch,
                            struct kernel_use suspect)
{
    bool is_repeat = program->last_batch == batch;
    program->last_batch = batch;
    if (!is_repeat || ++program->repeats != REPEATS_FOR_BATCHED) {
        return;
    }
    struct batched_task *work =
        task_create(&device->tasks, (struct task_key){"batched"}, sizeof *work);
    if (work) {
        work->gpu = device->gpu;
        work->program = program;
        work->task.suspect = suspect;
        object_retain(program->code_owner);
        task_run(&work->task, create_batched, install_batched);
    }
}
