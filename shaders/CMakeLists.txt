# Compiles each shader into NAME.inc, a C initialiser that its built-in includes.
find_program(GLSLC glslc REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.comp *.vert *.frag)

set(compiled)
foreach(source ${sources})
    cmake_path(GET source STEM name)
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
