target_sources(compile PRIVATE
    access.c convert.c layout.c operators.c place.c resource.c texel.c type.c value.c view.c)
