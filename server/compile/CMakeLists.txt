# Static, because Debian 12's shared libshaderc holds half of an older glslang, and crashes.
pkg_check_modules(SHADERC REQUIRED IMPORTED_TARGET GLOBAL shaderc_combined)
pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET GLOBAL SPIRV-Tools)

include(${PROJECT_SOURCE_DIR}/cmake/Slang.cmake)

# Turns each file into NAME.inc, a list of its bytes for hlsl/embedded.c.
foreach(name HLSLSupport.cginc UnityCG.cginc prelude.slang)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hlsl/include/${name})
    file(READ hlsl/include/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}\n")
endforeach()

add_library(compile STATIC
    arena.c binary.c bundle.c compilation.c compiler.c declaration.c flow.c front_end.c interface.c
    layout.c module.c names.c notes.c request.c
    hlsl/bodies.c hlsl/condition.c hlsl/declarations.c hlsl/embedded.c hlsl/hlsl.c hlsl/kernels.c
    hlsl/macro.c hlsl/preprocess.c hlsl/slang.c hlsl/syntax.c hlsl/token.c hlsl/truncate.c
    hlsl/constants.c hlsl/swizzles.c hlsl/words.c
    passes/bind.c passes/clamp.c passes/copies.c passes/direct3d.c passes/entry.c
    passes/features.c passes/fold.c
    passes/formats.c passes/group_size.c passes/hints.c passes/hlsl_names.c passes/limits.c
    passes/prune.c passes/reflect.c passes/specialise.c passes/strip.c passes/usage.c passes/zero.c)
target_include_directories(compile SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
target_compile_definitions(compile PRIVATE KILN_SLANG_LIBRARY="../lib/kiln/libslang-compiler.so")
target_link_libraries(compile PUBLIC proto PRIVATE PkgConfig::SHADERC ${CMAKE_DL_LIBS})

# Debian's archive leaves glslang for its users to link. Which of these parts exist depends
# on glslang's version, and they add nothing where the archive is whole.
foreach(part SPIRV glslang MachineIndependent GenericCodeGen OGLCompiler OSDependent)
    find_library(GLSLANG_${part} ${part})
    if(GLSLANG_${part})
        target_link_libraries(compile PRIVATE ${GLSLANG_${part}})
    endif()
endforeach()

# SPIRV-Tools comes as static archives of C++.
target_link_libraries(compile PRIVATE PkgConfig::SPIRV_TOOLS stdc++)
