find_package(Threads REQUIRED)
pkg_check_modules(ENGINE REQUIRED IMPORTED_TARGET GLOBAL vulkan>=1.3 libuv libsodium)

add_subdirectory(compile)

add_library(engine STATIC
    log.c
    builtins/builtin.c builtins/camera.c builtins/cloud.c builtins/compact.c builtins/cubes.c
    builtins/depth.c builtins/depth_camera.c builtins/depth_source.c builtins/draw.c
    builtins/indirect.c builtins/landscape.c builtins/matmul.c builtins/planet.c builtins/probe.c
    builtins/reduce.c builtins/scan.c builtins/shader.c builtins/sort.c builtins/terrain.c
    builtins/terrain_normals.c builtins/terrain_picture.c builtins/texels.c builtins/transfer.c
    builtins/wave.c builtins/words.c
    engine/argument.c engine/binding.c engine/buffer.c engine/canvas.c engine/chore.c
    engine/client.c engine/compilation.c engine/delivery.c engine/dispatch.c engine/estimate.c
    engine/interface.c engine/job.c engine/kernel.c engine/lifecycle.c engine/names.c
    engine/object.c engine/parameter.c engine/recipe.c engine/recorder.c engine/requests.c
    engine/retire.c engine/run.c engine/sampler.c engine/scheduler.c engine/store.c engine/stream.c
    engine/stream_run.c engine/supply.c engine/texture.c engine/waves.c
    gpu/canvas.c gpu/descriptors.c gpu/device.c gpu/features.c gpu/image.c gpu/instance.c
    gpu/memory.c gpu/pipeline.c gpu/pool.c gpu/queue.c gpu/record.c gpu/selection.c gpu/waiter.c
    net/acceptor.c net/connection.c net/inbox.c net/listener.c net/outbox.c)
target_link_libraries(engine PUBLIC proto PkgConfig::ENGINE Threads::Threads PRIVATE shaders)

add_executable(kilnd main.c settings.c supervisor.c)
target_link_libraries(kilnd PRIVATE engine compile)
install(TARGETS kilnd)
