target_sources(kiln PRIVATE
    surface.c view.c)
