pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_extra>=2.1 libevent_core)

# Turns the page's files into page.inc, the rows of a table in server.c.
set(rows "")
foreach(name index.html style.css main.js controls.js dom.js messages.js orbit.js picture.js
             table.js values.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
    file(READ page/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    string(APPEND rows "{\"${name}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
file(CONFIGURE OUTPUT page.inc CONTENT "${rows}")

target_sources(kiln PRIVATE
    controls.c data.c drawable.c facing.c job_sources.c messages.c orbit.c pictures.c scene.c
    server.c simulation.c source.c viewer.c)
target_include_directories(kiln SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kiln PRIVATE PkgConfig::EVENT)
