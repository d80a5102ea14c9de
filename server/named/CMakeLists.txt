target_sources(engine PRIVATE catalog.c change.c durable.c load.c requests.c vault.c)
