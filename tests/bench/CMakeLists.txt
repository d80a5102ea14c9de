find_package(Vulkan REQUIRED)
find_program(GLSLC glslc REQUIRED)

add_custom_command(
    OUTPUT depth.comp.inc
    COMMAND ${GLSLC} -O -Werror --target-env=vulkan1.2 -mfmt=c -o depth.comp.inc
            ${CMAKE_CURRENT_SOURCE_DIR}/depth.comp
    DEPENDS depth.comp)

add_executable(bench_vulkan vulkan_depth.c vulkan_device.c depth.comp.inc)
target_include_directories(bench_vulkan PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_vulkan PRIVATE proto Vulkan::Vulkan)

add_executable(bench_cloud kiln_cloud.c)
target_link_libraries(bench_cloud PRIVATE kiln_static m)

add_executable(bench_transfer kiln_transfer.c)
target_link_libraries(bench_transfer PRIVATE kiln_static PkgConfig::SODIUM)

# Not part of `all`: it is slow to compile, and only a machine with an NVIDIA GPU can run it.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC)
    set(KILN_CUDA_ARCH sm_90 CACHE STRING "The GPU that the CUB peer is built for, beside its PTX")
    add_custom_command(
        OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_cub
        COMMAND ${NVCC} -O3 -std=c++17 -arch=${KILN_CUDA_ARCH} -cudart=static
                -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_cub
                ${CMAKE_CURRENT_SOURCE_DIR}/cub_peer.cu
        DEPENDS cub_peer.cu)
    add_custom_target(bench_cub DEPENDS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_cub)
endif()
