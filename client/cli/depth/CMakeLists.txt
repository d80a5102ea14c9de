target_sources(kiln PRIVATE
    convert.c map.c paths.c sequence.c step.c stream.c)
