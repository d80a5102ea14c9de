target_sources(compile PRIVATE declaration.c layout.c names.c reflect.c)
