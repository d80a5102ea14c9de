# Compiles each shader into NAME.inc, a C initialiser that its built-in includes.
find_program(GLSLC glslc REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.comp *.vert *.frag)

# These use instructions that Debian 12's optimiser does not know: see array/cooperative.glsl.
set(cooperative matmul_cooperative)
set(resolve_types ${CMAKE_CURRENT_SOURCE_DIR}/resolve_types.py)

set(compiled)
foreach(source ${sources})
    cmake_path(GET source STEM name)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.inc)
    set(compile ${GLSLC} --target-env=vulkan1.2 -Werror -MD -MF ${name}.d -MT ${output} ${source})
    if(name IN_LIST cooperative)
        set(commands COMMAND ${compile} -o ${name}.spv
                     COMMAND Python3::Interpreter ${resolve_types} ${name}.spv ${output})
    else()
        set(commands COMMAND ${compile} -O -mfmt=c -o ${output})
    endif()
    add_custom_command(
        OUTPUT ${name}.inc
        ${commands}
        DEPENDS ${source} ${resolve_types}
        DEPFILE ${name}.d)
    list(APPEND compiled ${name}.inc)
endforeach()

add_library(shaders INTERFACE ${compiled})
target_include_directories(shaders SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
