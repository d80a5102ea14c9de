target_sources(kiln PRIVATE named_array.c
    assignment.c binding.c describe.c named.c operand.c shader_options.c texture.c transfer.c)
