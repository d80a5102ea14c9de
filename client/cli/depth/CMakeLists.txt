target_sources(kiln PRIVATE
    convert.c frame.c map.c paths.c pictures.c sequence.c settings.c step.c stream.c warnings.c
    workers.c)
