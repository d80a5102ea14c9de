# Compiles each shader into NAME.inc, a C initialiser that its built-in includes.
find_program(GLSLC glslc REQUIRED)

set(sources
    clamp_groups.comp cloud_place.comp cloud_sift.comp compact.comp convert.comp cubes.comp
    depth_camera.comp depth_grid.comp draw_cube.vert draw_face.frag draw_fit.comp health_probe.comp
    loop_probe.comp matmul.comp matmul_cooperative.comp planet_patch.comp planet_picture.comp
    reduce.comp scan_chained.comp scan_seeded.comp sort_count.comp sort_scatter.comp
    terrain_heights.comp terrain_light.comp terrain_load.comp terrain_normals.comp
    terrain_shade.comp terrain_sweep.comp wave.comp)

set(compiled)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_custom_command(
        OUTPUT ${name}.inc
        COMMAND ${GLSLC} --target-env=vulkan1.2 -O -Werror -mfmt=c -MD -MF ${name}.d
                -o ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        DEPENDS ${source}
        DEPFILE ${name}.d)
    list(APPEND compiled ${name}.inc)
endforeach()

add_library(shaders INTERFACE ${compiled})
target_include_directories(shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
