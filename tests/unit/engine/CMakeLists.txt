add_unit_test(frame_queues engine)
add_unit_test(pool proto)
target_sources(unit_pool PRIVATE ${PROJECT_SOURCE_DIR}/server/gpu/pool.c) # over a stand-in device
add_unit_test(waves engine)
