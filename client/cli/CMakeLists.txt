find_package(Threads REQUIRED)
pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(EXR REQUIRED OpenEXR>=3.1)
# The rest of OpenEXR is C++, and would only slow the start of every command.
list(FILTER EXR_LINK_LIBRARIES INCLUDE REGEX OpenEXRCore)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET minizip)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# The parts that need no daemon, which the unit tests link too.
add_library(cli_data STATIC)
target_include_directories(cli_data PUBLIC ${PROJECT_SOURCE_DIR}/client/include)
target_link_libraries(cli_data PUBLIC proto
    PRIVATE PkgConfig::SPNG PkgConfig::JPEG PkgConfig::TIFF PkgConfig::YAML ${EXR_LINK_LIBRARIES}
    PkgConfig::EXIF PkgConfig::MINIZIP ${CSV_LIBRARY})
target_include_directories(cli_data SYSTEM PRIVATE ${EXR_INCLUDE_DIRS})

add_executable(kiln main.c)
target_link_libraries(kiln PRIVATE Threads::Threads cli_data kiln_static PkgConfig::JANSSON)
install(TARGETS kiln)

# A folder includes only those above it.
add_subdirectory(support)   # options' values, diagnostics, the terminal
add_subdirectory(array)     # arrays, and their layout in buffers and textures
add_subdirectory(geometry)  # clouds, meshes and poses
add_subdirectory(text)      # numbers in CSV and plain text
add_subdirectory(formats)   # files, read into arrays and written from them
add_subdirectory(core)      # the command line, the connection, reports
add_subdirectory(debug)     # findings, printf and profiles
add_subdirectory(resources) # the daemon's buffers, textures and kernels
add_subdirectory(calibration) # cameras and their poses, from files
add_subdirectory(depth)     # converting depth maps
add_subdirectory(fusion)    # joining frames into one cloud or mesh
add_subdirectory(render)    # cameras, pictures and terrain surfaces
add_subdirectory(bench)     # the load that `kiln bench` generates
add_subdirectory(jobfile)   # loading and running job files
add_subdirectory(view)      # showing jobs and data in a browser
add_subdirectory(commands)  # one file for each command
