# Compiles each shader into NAME.inc, a C initialiser that its built-in includes.
find_program(GLSLC glslc REQUIRED)

set(compiled)
foreach(name clamp_groups compact convert depth_grid loop_probe matmul matmul_cooperative reduce
             scan_chained scan_seeded sort_count sort_scatter)
    add_custom_command(
        OUTPUT ${name}.inc
        COMMAND ${GLSLC} --target-env=vulkan1.2 -O -Werror -mfmt=c -MD -MF ${name}.d
                -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${name}.comp
        DEPENDS ${name}.comp
        DEPFILE ${name}.d)
    list(APPEND compiled ${name}.inc)
endforeach()

add_library(shaders INTERFACE ${compiled})
target_include_directories(shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
