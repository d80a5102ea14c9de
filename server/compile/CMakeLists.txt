# Static, because Debian 12's shared libshaderc holds half of an older glslang, and crashes.
pkg_check_modules(SHADERC REQUIRED IMPORTED_TARGET GLOBAL shaderc_combined)
pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET GLOBAL SPIRV-Tools)

add_library(compile STATIC
    arena.c binary.c compilation.c compiler.c front_end.c interface.c layout.c module.c names.c
    notes.c request.c
    passes/bind.c passes/clamp.c passes/entry.c passes/features.c passes/fold.c passes/group_size.c
    passes/limits.c passes/prune.c passes/reflect.c passes/specialise.c passes/strip.c
    declaration.c flow.c passes/formats.c passes/hints.c
    passes/usage.c passes/zero.c)
target_link_libraries(compile PUBLIC proto PRIVATE PkgConfig::SHADERC)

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
