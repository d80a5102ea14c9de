target_sources(cli_data PRIVATE
    model.c pose.c)
