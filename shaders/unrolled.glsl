// A loop whose length is known when the pipeline is made. Unrolled, its arrays can live in
// registers.
#extension GL_EXT_control_flow_attributes : require

#define unrolled_for [[unroll]] for
