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
