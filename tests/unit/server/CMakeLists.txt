add_unit_test(frame_queues engine)
add_unit_test(pool proto)
target_sources(unit_pool PRIVATE ${PROJECT_SOURCE_DIR}/server/resource/pool.c) # over a stand-in device
add_unit_test(account engine)
add_unit_test(hazards engine)
add_unit_test(interrupts engine)
add_unit_test(mailbox engine)

add_unit_test(scheduler engine)
set(stand_ins uv_hrtime gpu_queue_create gpu_queue_begin gpu_queue_submit gpu_queue_poll
    gpu_queue_confirm gpu_queue_duration_ns gpu_record_fill gpu_record_copy
    gpu_record_arguments gpu_record_dispatch gpu_record_barrier)
list(TRANSFORM stand_ins PREPEND LINKER:--wrap=)
target_link_options(unit_scheduler PRIVATE ${stand_ins})
