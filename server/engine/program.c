// A kernel's pipeline, and its twin for bundles.
#include "server/engine/program.h"

#include "server/compile/bundle.h"
#include "server/engine/engine.h"
#include "server/log.h"

enum {
    // A twin costs the driver a compilation, on another thread.
    REPEATS_FOR_TWIN = 64,
    // The rewriting happens in the engine, so it is kept small.
    LARGEST_TWINNED_BYTES = 256 << 10,
};

struct twinning {
    struct chore chore;
    struct program *program;
    struct gpu_pipeline *twin;
};

enum status program_create(struct program *program, struct gpu *gpu,
                           const struct gpu_pipeline_desc *desc, struct error *error)
{
    program->desc = *desc;
    program->width = desc->code_size <= LARGEST_TWINNED_BYTES ? gpu_bundle_width(gpu, desc) : 0;
    return gpu_pipeline_create(gpu, desc, &program->pipeline, error);
}

void program_free(struct program *program)
{
    gpu_pipeline_destroy(program->pipeline);
    gpu_pipeline_destroy(program->twin);
}

static void make_twin(struct chore *chore)
{
    struct twinning *twinning = (struct twinning *)chore;
    struct gpu_pipeline_desc desc = twinning->program->desc;
    desc.width = twinning->program->width;
    struct writer code = {0};
    if (!bundle_rewrite((struct text){(const char *)desc.code, desc.code_size},
                        (struct bundle_shape){desc.width, desc.binding_count}, &code,
                        &chore->error)) {
        desc.code = (const uint32_t *)code.bytes.items;
        desc.code_size = code.bytes.count;
        gpu_pipeline_create(chore->engine->gpu, &desc, &twinning->twin, &chore->error);
    }
    writer_free(&code);
}

static void after_making(struct chore *chore)
{
    struct twinning *twinning = (struct twinning *)chore;
    if (chore->error.status) {
        log_line("a kernel's jobs will not be bundled: %s", chore->error.message);
    }
    twinning->program->twin = twinning->twin;
    object_release(twinning->program->keeper);
    chore_end(chore);
}

bool program_wants_twin(struct program *program, uint64_t batch)
{
    bool is_repeat = program->last_batch == batch;
    program->last_batch = batch;
    return is_repeat && ++program->repeats == REPEATS_FOR_TWIN;
}

void program_make_twin(struct program *program, struct engine *engine, struct mark mark)
{
    struct twinning *twinning =
        chore_create(engine, (struct chore_key){CHORE_TWIN}, sizeof *twinning);
    if (twinning) {
        twinning->program = program;
        twinning->chore.mark = mark;
        if (program->keeper) {
            object_retain(program->keeper);
        }
        chore_run(&twinning->chore, make_twin, after_making);
    }
}
