target_sources(compile PRIVATE
    condition.c embedded.c kernels.c macro.c preprocess.c syntax.c token.c)
