target_sources(cli_data PRIVATE
    interface.c layout.c ndarray.c picture.c texels.c values.c)
