target_sources(kiln PRIVATE buffer_watch.c
    bench.c buffer.c compact.c depth.c fuse.c hologram.c info.c inspect.c job.c kernel.c matmul.c planet.c
    reduce.c run.c scan.c sort.c terrain.c token.c top.c view.c wave.c)
