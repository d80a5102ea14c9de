target_sources(compile PRIVATE glsl.c)
