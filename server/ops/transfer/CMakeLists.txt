target_sources(engine PRIVATE
    texels.c transfer.c)
