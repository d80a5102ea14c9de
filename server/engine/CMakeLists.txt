target_sources(engine PRIVATE
    argument.c binding.c blame.c buffer.c canvas.c chore.c client.c compilation.c crash.c delivery.c
    dispatch.c entrance.c errand.c estimate.c interface.c job.c kernel.c lifecycle.c name.c object.c
    parameter.c part.c program.c recipe.c recorder.c requests.c retire.c run.c sampler.c scheduler.c
    source.c store.c stream.c stream_run.c supply.c texture.c token_table.c tokens.c uniforms.c
    waiting.c waves.c)
