// unrolled_for is a loop whose length is known when the pipeline is made. Unrolling it lets the
// arrays that it indexes live in registers.
#extension GL_EXT_control_flow_attributes : require

#define unrolled_for [[unroll]] for
