target_sources(compile PRIVATE debug.c glsl.c)
