target_sources(compile PRIVATE
    assignments.c calls.c declarations.c expressions.c functions.c kernel.c literals.c operands.c
    overloads.c parser.c signatures.c statements.c types.c uniforms.c variables.c)
