target_sources(kiln PRIVATE
    histogram.c load.c)
