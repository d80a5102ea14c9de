target_sources(kiln PRIVATE
    assignment.c binding.c describe.c named.c operand.c shader_options.c texture.c transfer.c)
