// CASE a header may use what has no SPIR-V: -T ps_6_9
typedef vector<float, 8> float8;
struct Layer { float8 weights; float8 apply(float8 x) { return weights * x; } float get() { return weights[0]; } };
float8 twice(float8 x) { return 2 * x; }
vector<int, 8> twice(vector<int, 8> x) { return 2 * x; }
float4 twice(float4 x) { return 2 * x; }
float first() { static float8 kept = 1; static float last = kept[7]; return last; }
template<typename T> float sum(T x) { return x[0] + x[1]; }
float both(Layer layer) { return sum(layer.weights) + layer.get(); }

dx::HitObject miss() { return dx::HitObject::MakeNop(); }
bool is_hit() { return miss().IsHit(); }
void sort() { dx::MaybeReorderThread(1, 1); }
void note(FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> map, Texture2D t, SamplerState s) { map.WriteSamplerFeedback(t, s, 0); }

float4 main(float4 dx : DX) : SV_Target { return twice(dx) + sum(dx); }
// has: OpFMul

// CASE a file may hold nodes beside the shader: -T cs_6_8
struct Record { uint count; };
void emit(NodeOutput<Record> next) {
    ThreadNodeOutputRecords<Record> records = next.GetThreadNodeOutputRecords(1);
    records.Get().count = 1;
    records.OutputComplete();
}
[Shader("node")] [NodeLaunch("broadcasting")] [NumThreads(1, 1, 1)] [NodeDispatchGrid(1, 1, 1)]
void node(DispatchNodeInputRecord<Record> input, [MaxRecords(1)] NodeOutput<Record> next) { emit(next); }
[numthreads(1, 1, 1)] void main() {}
// lacks: Record

// CASE a call that reaches one is refused: -T ps_6_9
float inner() { vector<float, 8> all = 1; return all[7]; } // error: vectors of more than 4 components are not supported
float outer() { return inner(); }
float main() : SV_Target { return outer(); }

// CASE so is an entry point that uses one: -T ps_6_9
dx::HitObject miss();
float main() : SV_Target { return miss().IsHit(); } // error: hit objects and the reordering of threads are not supported

// CASE so is a global: -T ps_6_5
FeedbackTexture2D<SAMPLER_FEEDBACK_MIN_MIP> map; // error: sampler feedback is not supported
float main() : SV_Target { return 1; }

// CASE so is a struct that holds one: -T ps_6_9
struct Layer { vector<float, 8> weights; float bias; };
float main() : SV_Target { Layer layer; layer.bias = 1; return layer.bias; } // error: vectors of more than 4 components

// CASE their size is unknown: -T ps_6_9
struct Layer { vector<float, 8> weights; };
float main() : SV_Target { return sizeof(Layer); } // error: has no size

// CASE other faults are still found: -T ps_6_9
float first(vector<float, 8> all) { return all[0]; }
float second() { return missing; } // error: `missing` is not declared
float main() : SV_Target { return 1; }

// CASE a program may have its own `dx`: -T ps_6_9
namespace dx { struct HitObject { float distance; }; }
float main(float a : A) : SV_Target { dx::HitObject hit = { a }; return hit.distance; }
// has: in_var_A
