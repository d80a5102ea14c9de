# msgpack-c renamed its pkg-config file in version 6.
pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)

add_library(proto STATIC address.c array.c error.c frame.c message.c scalar.c socket.c
                         texel.c writer.c)
target_include_directories(proto PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(proto PUBLIC PkgConfig::MSGPACK m)
