target_sources(cli_data PRIVATE
    camera.c document.c timed_name.c trajectory.c transform.c)
