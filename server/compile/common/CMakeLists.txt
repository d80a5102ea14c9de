target_sources(compile PRIVATE compilation.c interface.c request.c)
