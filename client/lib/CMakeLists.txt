find_package(Threads REQUIRED)

# A folder includes only those that are listed before it.
add_library(kiln_objects OBJECT
    base/descriptor.c base/interrupt.c base/names.c base/numbers.c base/parse.c base/spin.c
    base/texture.c
    shader/include_find.c shader/include_scan.c shader/shader.c shader/source.c
    shader/unity_package.c
    transport/connection.c transport/credential.c transport/endpoint.c transport/link.c
    transport/outbox.c transport/tcp.c transport/unix.c
    core/client.c core/inbox.c core/object.c core/reply.c core/report.c core/request.c core/wait.c
    resource/buffer.c resource/builtins.c resource/interface.c resource/kernel.c resource/named.c
    resource/export.c resource/pack.c
    job/argument.c job/cancel.c job/chunk.c job/encode.c job/record.c job/job.c job/mirror.c job/range.c
    job/step.c job/stream.c job/submit.c job/transfer.c
    job/credit.c job/watch.c
    daemon/connect.c daemon/info.c daemon/start.c daemon/tokens.c)
target_include_directories(kiln_objects PRIVATE ../include)
target_link_libraries(kiln_objects PRIVATE proto)

add_library(kiln_shared SHARED $<TARGET_OBJECTS:kiln_objects>)
target_link_libraries(kiln_shared PRIVATE proto Threads::Threads)
target_link_options(kiln_shared PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/kiln.map)
set_target_properties(kiln_shared PROPERTIES
    EXPORT_NAME kiln SOVERSION 1 VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/kiln.map)

# An archive has no version script. Linking it into one object first lets the inner names be made
# local, so that they cannot clash with a program's own.
add_custom_command(OUTPUT kiln.o
    COMMAND ${CMAKE_LINKER} -r -o kiln.o $<TARGET_OBJECTS:kiln_objects> $<TARGET_FILE:proto>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden kiln.o
    DEPENDS kiln_objects $<TARGET_OBJECTS:kiln_objects> proto
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(kiln_static STATIC kiln.o)
target_link_libraries(kiln_static INTERFACE
    $<BUILD_INTERFACE:PkgConfig::MSGPACK> $<BUILD_INTERFACE:PkgConfig::SODIUM>
    "$<INSTALL_INTERFACE:${MSGPACK_LIBRARIES};${SODIUM_LIBRARIES}>" m pthread)
set_target_properties(kiln_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library kiln_shared kiln_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME kiln)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/client/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(Kiln::kiln ALIAS kiln_shared)
add_library(Kiln::static ALIAS kiln_static)

include(${PROJECT_SOURCE_DIR}/cmake/KilnPackage.cmake)
