target_sources(kiln PRIVATE
    cloud.c device_model.c mesh.c recording.c volume.c)
