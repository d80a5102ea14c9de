target_sources(kiln PRIVATE debugger.c profile.c)
