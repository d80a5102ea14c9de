pkg_check_modules(SPIRV_TOOLS REQUIRED IMPORTED_TARGET GLOBAL SPIRV-Tools)

add_library(spirv STATIC annotations.c arena.c binary.c flow.c hints.c module.c usage.c)

# SPIRV-Tools comes as static archives of C++.
target_link_libraries(spirv PUBLIC proto PRIVATE PkgConfig::SPIRV_TOOLS stdc++)
