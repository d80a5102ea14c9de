find_package(Threads REQUIRED)
pkg_check_modules(SPNG REQUIRED IMPORTED_TARGET spng)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
pkg_check_modules(EXR REQUIRED OpenEXR>=3.1)
# The rest of OpenEXR is C++, and would only slow the start of every command.
list(FILTER EXR_LINK_LIBRARIES INCLUDE REGEX OpenEXRCore)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# The parts that need no daemon, which the unit tests link too.
add_library(cli_data STATIC
    depth_map.c interface.c layout.c ndarray.c note.c output.c parse.c pattern.c picture.c values.c
    formats/format.c formats/literal.c formats/npy.c formats/ply.c formats/png.c formats/raw.c
    formats/cells.c formats/mesh.c formats/sheet.c formats/table.c
    formats/channels.c formats/exr.c formats/heightmap.c formats/jpeg.c formats/netpbm.c
    formats/raster.c formats/sheet_headings.c formats/tiff.c)
target_include_directories(cli_data PUBLIC ${PROJECT_SOURCE_DIR}/client/include)
target_link_libraries(cli_data PUBLIC proto
    PRIVATE PkgConfig::SPNG PkgConfig::JPEG PkgConfig::TIFF ${EXR_LINK_LIBRARIES})
target_include_directories(cli_data SYSTEM PRIVATE ${EXR_INCLUDE_DIRS})

add_executable(kiln
    main.c command.c connect.c help.c report.c
    depth_convert.c depth_feed.c depth_names.c depth_sequence.c
    assignment.c binding.c depth_step.c describe.c shader.c texels.c texture.c transfer.c watch.c
    bench.c bench_histogram.c bench_load.c buffer.c depth.c info.c inspect.c run.c
    kernel.c moment.c named.c owner.c screen.c token.c top.c
    compact.c matmul.c operand.c reduce.c scan.c sort.c
    hologram.c view.c wave.c
    planet.c surface.c terrain.c
    job/batch.c job/builtin.c job/choices.c job/complete.c job/contents.c job/destination.c
    job/document.c job/job.c job/link.c job/making.c job/node.c job/plan.c job/player.c
    job/reading.c job/resource.c job/setting.c job/shader.c job/step.c)
target_link_libraries(kiln PRIVATE Threads::Threads cli_data kiln_static PkgConfig::JANSSON)
install(TARGETS kiln)
