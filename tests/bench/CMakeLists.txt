find_package(Vulkan REQUIRED)
find_program(GLSLC glslc REQUIRED)

# The remaining arguments go to glslc.
function(add_vulkan_peer name source shader)
    add_custom_command(
        OUTPUT ${shader}
        COMMAND ${GLSLC} -O -Werror --target-env=vulkan1.2 -mfmt=c ${ARGN} -o ${shader}
                ${CMAKE_CURRENT_SOURCE_DIR}/peers/depth.comp
        DEPENDS peers/depth.comp)
    add_executable(${name} ${source} peers/vulkan_device.c peers/depth_maps.c ${shader})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${name} PRIVATE proto Vulkan::Vulkan Threads::Threads)
endfunction()

find_package(Threads REQUIRED)
add_vulkan_peer(bench_vulkan peers/vulkan_depth.c depth.comp.inc)
add_vulkan_peer(bench_bare peers/bare_loop.c bare.comp.inc -DBARE_LOOP)
target_sources(bench_bare PRIVATE ../../client/cli/bench/histogram.c)

add_executable(bench_chain programs/kiln_chain.c)
target_link_libraries(bench_chain PRIVATE bench_scene kiln_static)

add_executable(bench_cloud programs/kiln_cloud.c)
target_link_libraries(bench_cloud PRIVATE bench_scene kiln_static m)

add_library(bench_scene OBJECT programs/scene.c)
target_include_directories(bench_scene PUBLIC
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/client/include)
add_executable(bench_sharing programs/kiln_sharing.c programs/neighbour.c ../../client/cli/bench/histogram.c)
target_link_libraries(bench_sharing PRIVATE bench_scene kiln_static)
add_executable(bench_growth programs/kiln_growth.c)
target_link_libraries(bench_growth PRIVATE bench_scene kiln_static)
add_executable(bench_frame programs/kiln_frame.c)
target_link_libraries(bench_frame PRIVATE bench_scene kiln_static)
add_executable(bench_start programs/kiln_start.c)
target_link_libraries(bench_start PRIVATE bench_scene kiln_shared)
set_target_properties(bench_start PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_executable(bench_start_static programs/kiln_start.c)
target_link_libraries(bench_start_static PRIVATE bench_scene kiln_static)

add_executable(bench_pipeline programs/kiln_pipeline.c)
target_link_libraries(bench_pipeline PRIVATE bench_scene kiln_static m)

add_executable(bench_transfer programs/kiln_transfer.c)
target_link_libraries(bench_transfer PRIVATE bench_scene kiln_static PkgConfig::SODIUM)

function(add_cuda_peer name source)
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name})
    add_custom_command(
        OUTPUT ${program}
        COMMAND ${NVCC} -O3 -std=c++17 -arch=${KILN_CUDA_ARCH} -cudart=static -o ${program}
                ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        DEPENDS ${source} ${ARGN})
    add_custom_target(${name} DEPENDS ${program})
endfunction()

# Not part of `all`: they are slow to compile, and only a machine with an NVIDIA GPU can run them.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC)
    set(KILN_CUDA_ARCH sm_90 CACHE STRING "The GPU that the CUDA peers are built for, beside PTX")
    add_cuda_peer(bench_cub peers/cub_peer.cu)
    add_cuda_peer(bench_cuda peers/cuda_depth.cu peers/cuda_slot.h peers/cuda_common.h)
    add_cuda_peer(bench_cuda_chain peers/cuda_chain.cu peers/cuda_common.h programs/chain.h)
endif()
