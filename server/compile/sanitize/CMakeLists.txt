find_program(GLSLC glslc REQUIRED)

# The code that is linked into kernels. It is not optimised, since that would inline the functions
# and drop their names.
foreach(name checks print)
    set(source ${PROJECT_SOURCE_DIR}/shaders/sanitize/${name}.glsl)
    add_custom_command(
        OUTPUT sanitize_${name}.inc
        COMMAND ${GLSLC} -fshader-stage=comp --target-env=vulkan1.1 -O0 -Werror -mfmt=c
                -I ${PROJECT_SOURCE_DIR} -o sanitize_${name}.inc ${source}
        DEPENDS ${source} layout.h)
endforeach()
add_library(sanitize_shaders INTERFACE sanitize_checks.inc sanitize_print.inc)
target_include_directories(sanitize_shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(compile PRIVATE ${sources})
target_link_libraries(compile PRIVATE sanitize_shaders)
