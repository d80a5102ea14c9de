target_sources(compile PRIVATE
    bind.c clamp.c copies.c direct3d.c entry.c features.c fold.c formats.c group_size.c limits.c
    prune.c specialise.c strip.c zero.c)
