target_sources(compile PRIVATE
    bodies.c condition.c constants.c declarations.c embedded.c hlsl.c kernels.c macro.c preprocess.c
    slang.c source_names.c spellings.c swizzles.c syntax.c token.c truncate.c)
