pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET GLOBAL SPIRV-Tools)

add_library(spirv STATIC annotations.c arena.c binary.c emit.c flow.c hints.c link.c module.c number.c
                         usage.c)

# SPIRV-Tools comes as static archives of C++.
target_link_libraries(spirv PUBLIC proto PRIVATE PkgConfig::SPIRV_TOOLS stdc++)
