# Compiles each shader into NAME.inc, a C initialiser that its built-in includes.
find_program(GLSLC glslc REQUIRED)

set(compiled)
foreach(name cubes depth_camera draw_cube draw_face draw_fit wave
             clamp_groups cloud_place cloud_sift
             compact convert depth_grid loop_probe matmul matmul_cooperative reduce
             planet_patch planet_picture terrain_heights terrain_light terrain_load
             terrain_normals terrain_shade terrain_sweep
             scan_chained scan_seeded sort_count sort_scatter)
    file(GLOB source ${name}.comp ${name}.vert ${name}.frag)
    add_custom_command(
        OUTPUT ${name}.inc
        COMMAND ${GLSLC} --target-env=vulkan1.2 -O -Werror -mfmt=c -MD -MF ${name}.d
                -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc ${source}
        DEPENDS ${source}
        DEPFILE ${name}.d)
    list(APPEND compiled ${name}.inc)
endforeach()

add_library(shaders INTERFACE ${compiled})
target_include_directories(shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
