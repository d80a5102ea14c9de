if(KILN_STATIC_DEPENDENCIES) # where the system has such libraries
    list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
# msgpack-c renamed its pkg-config file in version 6, and Debian's gives a wrong folder for headers.
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
find_path(MSGPACK_HEADERS msgpack.h HINTS ${MSGPACK_INCLUDE_DIRS} REQUIRED)
set_property(TARGET PkgConfig::MSGPACK PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${MSGPACK_HEADERS})
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)

add_library(proto STATIC address.c array.c channel.c checks.c error.c folder.c frame.c handshake.c
                         memfd.c message.c noise.c ring.c scalar.c socket.c texel.c token.c writer.c)
target_include_directories(proto PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(proto PUBLIC PkgConfig::MSGPACK PkgConfig::SODIUM m)
