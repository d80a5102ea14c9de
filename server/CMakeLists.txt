find_package(Threads REQUIRED)
pkg_check_modules(ENGINE REQUIRED IMPORTED_TARGET GLOBAL vulkan>=1.3 libuv libsodium)
pkg_check_modules(SERVICE REQUIRED IMPORTED_TARGET libsystemd inih)

add_subdirectory(compile)

add_library(engine STATIC
    log.c
    gpu/bundle.c gpu/canvas.c gpu/descriptors.c gpu/device.c gpu/features.c gpu/image.c
    gpu/instance.c gpu/memory.c gpu/pipeline.c gpu/pool.c gpu/queue.c gpu/record.c gpu/selection.c
    gpu/waiter.c)
add_subdirectory(engine)
add_subdirectory(monitor)
add_subdirectory(named)
add_subdirectory(net)
add_subdirectory(ops)
target_link_libraries(engine PUBLIC proto PkgConfig::ENGINE Threads::Threads PRIVATE compile shaders)

add_executable(kilnd
    main.c settings.c settings_file.c supervisor.c supervisor_sockets.c watchdog.c)
target_link_libraries(kilnd PRIVATE engine compile PkgConfig::SERVICE)
install(TARGETS kilnd)
