target_sources(kiln PRIVATE
    batch.c builtin.c choices.c complete.c contents.c create.c destination.c document.c drawn.c
    link.c load.c node.c parameter.c plan.c readback.c resource.c runner.c shader.c step.c)
