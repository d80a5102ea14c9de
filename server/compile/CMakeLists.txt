# Static, because Debian 12's shared libshaderc holds half of an older glslang, and crashes.
pkg_check_modules(SHADERC REQUIRED IMPORTED_TARGET GLOBAL shaderc_combined)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)

# Turns each file into NAME.inc, a list of its bytes for hlsl/preprocess/embedded.c.
foreach(name HLSLSupport.cginc UnityCG.cginc UnityShaderVariables.cginc)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS hlsl/include/${name})
    file(READ hlsl/include/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "${bytes}\n")
endforeach()


add_library(compile STATIC bundle.c compiler.c pipeline.c sandbox.c)
foreach(folder common reflect passes sanitize loops glsl hlsl)
    add_subdirectory(${folder})
endforeach()
target_include_directories(compile SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
target_link_libraries(compile PUBLIC spirv PRIVATE PkgConfig::SECCOMP PkgConfig::SHADERC)

# Debian's archive leaves glslang for its users to link. Which of these parts exist depends
# on glslang's version, and they add nothing where the archive is whole.
foreach(part SPIRV glslang MachineIndependent GenericCodeGen OGLCompiler OSDependent)
    find_library(GLSLANG_${part} ${part})
    if(GLSLANG_${part})
        target_link_libraries(compile PRIVATE ${GLSLANG_${part}})
    endif()
endforeach()

# shaderc and glslang call SPIRV-Tools, so it must follow them on the linker's command line.
target_link_libraries(compile PRIVATE PkgConfig::SPIRV_TOOLS stdc++)
