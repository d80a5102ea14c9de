target_sources(engine PRIVATE
    compact.c matmul.c reduce.c scan.c sort.c)
