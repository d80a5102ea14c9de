target_sources(compile PRIVATE
    atomics.c bits.c buffers.c bytes.c intrinsics.c math.c methods.c sampling.c textures.c
    threads.c)
