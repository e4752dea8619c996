// What a `%expect` test finds declared.

[[vk::binding(0)]] StructuredBuffer<int> expectZero;
[[vk::binding(1)]] RWStructuredBuffer<int> expectOut;
// Zeroed memory for the test to use, as two bindings of 1,024 bytes.
#define SCRATCH_A [[vk::binding(2)]]
#define SCRATCH_B [[vk::binding(3)]]

// The test runs twice: once where the compiler can fold this value, and once where it cannot.
#if EXPECT_HIDDEN
#define hide(value) ((value) + expectZero[0])
#else
#define hide(value) ((value) + int(0))
#endif

static uint expectCount = 0;
void put(int value) { expectOut[expectCount++] = value; }
void put(int2 value) { put(value.x); put(value.y); }
void put(int3 value) { put(value.xy); put(value.z); }
void put(int4 value) { put(value.xy); put(value.zw); }
// For results that are not exact: puts thousandths.
#define putMilli(value) put(round(1000.0f * (value)))
#line 1
