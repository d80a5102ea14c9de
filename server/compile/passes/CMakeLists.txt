target_sources(compile PRIVATE
    bind.c clamp.c entry.c features.c fold.c formats.c group_size.c limits.c
    prune.c specialise.c strip.c zero.c)
