target_sources(compile PRIVATE
    builder.c code.c denormals.c finish.c fold.c live.c)
