find_program(GLSLC glslc REQUIRED)

# Not optimised, since that would inline the functions and drop their names.
set(source ${PROJECT_SOURCE_DIR}/shaders/loops/checks.glsl)
add_custom_command(
    OUTPUT loop_checks.inc
    COMMAND ${GLSLC} -fshader-stage=comp --target-env=vulkan1.1 -O0 -Werror -mfmt=c
            -I ${PROJECT_SOURCE_DIR} -o loop_checks.inc ${source}
    DEPENDS ${source} status.h)
add_library(loop_shaders INTERFACE loop_checks.inc)
target_include_directories(loop_shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

target_sources(compile PRIVATE counter.c demote.c edit.c guard.c loop.c unroll.c work.c)
target_link_libraries(compile PRIVATE loop_shaders)
