target_sources(engine PRIVATE health.c http.c metrics.c monitor.c)
