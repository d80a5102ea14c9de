target_sources(compile PRIVATE
    bind.c clamp.c comparisons.c entry.c features.c fold.c formats.c group_size.c limits.c prune.c
    resource_arrays.c sampling.c specialise.c strip.c zero.c)
