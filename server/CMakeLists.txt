find_package(Threads REQUIRED)
pkg_check_modules(ENGINE REQUIRED IMPORTED_TARGET GLOBAL vulkan>=1.3 libuv libsodium)
pkg_check_modules(SERVICE REQUIRED IMPORTED_TARGET libsystemd inih)

add_subdirectory(compile)

add_library(engine STATIC
    log.c
    builtins/builtin.c builtins/camera.c builtins/cloud.c builtins/compact.c builtins/cubes.c
    builtins/depth.c builtins/depth_camera.c builtins/depth_source.c builtins/draw.c
    builtins/indirect.c builtins/landscape.c builtins/matmul.c builtins/planet.c builtins/probe.c
    builtins/reduce.c builtins/scan.c builtins/shader.c builtins/sort.c builtins/terrain.c
    builtins/terrain_normals.c builtins/terrain_picture.c builtins/texels.c builtins/transfer.c
    builtins/wave.c builtins/words.c
    gpu/bundle.c gpu/canvas.c gpu/descriptors.c gpu/device.c gpu/features.c gpu/image.c
    gpu/instance.c gpu/memory.c gpu/pipeline.c gpu/pool.c gpu/queue.c gpu/record.c gpu/selection.c
    gpu/waiter.c)
add_subdirectory(engine)
add_subdirectory(monitor)
add_subdirectory(named)
add_subdirectory(net)
target_link_libraries(engine PUBLIC proto PkgConfig::ENGINE Threads::Threads PRIVATE compile shaders)

add_executable(kilnd
    main.c settings.c settings_file.c supervisor.c supervisor_sockets.c watchdog.c)
target_link_libraries(kilnd PRIVATE engine compile PkgConfig::SERVICE)
install(TARGETS kilnd)
