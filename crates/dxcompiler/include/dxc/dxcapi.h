// The interfaces of spirefly's libdxcompiler. They have DXC's names, ids and layout, so a program that is built with
// this header runs with either library, and one that is built with DXC's header does too.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef _WIN32

#include <objidl.h>
#include <unknwn.h>
#define DXC_INTERFACE_ID(Name, id) struct __declspec(uuid(id)) Name;
#define DXC_API_IMPORT __declspec(dllimport)

#else // The little of COM that the interfaces need.

#include <cstring>
#include <type_traits>
#include <utility>

#define DXC_API_IMPORT __attribute__((visibility("default")))
#define STDMETHODCALLTYPE

using BOOL = bool;
using HRESULT = std::int32_t;
using LPCSTR = const char *;
using LPCVOID = const void *;
using LPCWSTR = const wchar_t *;
using LPVOID = void *;
using LPWSTR = wchar_t *;
using SIZE_T = std::size_t;
using UINT = unsigned;
using UINT32 = std::uint32_t;
using ULONG = unsigned long;

#define S_OK HRESULT(0)
#define E_NOTIMPL HRESULT(0x80004001)
#define E_NOINTERFACE HRESULT(0x80004002)
#define E_POINTER HRESULT(0x80004003)
#define E_FAIL HRESULT(0x80004005)
#define E_INVALIDARG HRESULT(0x80070057)
#define SUCCEEDED(status) (HRESULT(status) >= 0)
#define FAILED(status) (HRESULT(status) < 0)
#define CP_ACP 0
#define CP_UTF8 65001

struct GUID {
    std::uint32_t Data1;
    std::uint16_t Data2;
    std::uint16_t Data3;
    std::uint8_t Data4[8];
};
using CLSID = GUID;
using IID = GUID;
using REFCLSID = const GUID &;
using REFIID = const GUID &;
inline bool operator==(REFIID left, REFIID right) { return std::memcmp(&left, &right, sizeof left) == 0; }
inline bool operator!=(REFIID left, REFIID right) { return !(left == right); }
inline bool IsEqualIID(REFIID left, REFIID right) { return left == right; }

namespace dxc_detail {
template <class Interface> GUID id_of();

template <class Number> constexpr Number hex(const char *digits) {
    unsigned value = 0;
    for (std::size_t at = 0; at < 2 * sizeof(Number); ++at) {
        value = 16 * value + unsigned(digits[at] <= '9' ? digits[at] - '0' : digits[at] - 'a' + 10);
    }
    return Number(value);
}

constexpr GUID parse(const char *text) {
    GUID id{hex<std::uint32_t>(text), hex<std::uint16_t>(text + 9), hex<std::uint16_t>(text + 14), {}};
    for (std::size_t at = 0; at < 8; ++at) {
        id.Data4[at] = hex<std::uint8_t>(text + (at < 2 ? 19 : 20) + 2 * at);
    }
    return id;
}
} // namespace dxc_detail

#define DXC_INTERFACE_ID(Name, id)                                                                                     \
    struct Name;                                                                                                       \
    template <> inline GUID dxc_detail::id_of<Name>() { return dxc_detail::parse(id); }
#define __uuidof(Type) dxc_detail::id_of<std::decay_t<Type>>()
#define IID_PPV_ARGS(pointer) __uuidof(decltype(**(pointer))), reinterpret_cast<void **>(pointer)

DXC_INTERFACE_ID(IUnknown, "00000000-0000-0000-c000-000000000046")
struct IUnknown {
    virtual HRESULT QueryInterface(REFIID id, void **object) = 0;
    virtual ULONG AddRef() = 0;
    virtual ULONG Release() = 0;
    template <class Other> HRESULT QueryInterface(Other **other) { return QueryInterface(IID_PPV_ARGS(other)); }
};

DXC_INTERFACE_ID(IMalloc, "00000002-0000-0000-c000-000000000046")
struct IMalloc : IUnknown {
    virtual void *Alloc(SIZE_T size) = 0;
    virtual void *Realloc(void *memory, SIZE_T size) = 0;
    virtual void Free(void *memory) = 0;
    virtual SIZE_T GetSize(void *memory) = 0;
    virtual int DidAlloc(void *memory) = 0;
    virtual void HeapMinimize() = 0;
};

struct IStream;

// One counted reference. On Windows, take ATL's.
template <class T> struct CComPtr {
    T *p = nullptr;

    CComPtr() = default;
    CComPtr(T *object) : p(object) {
        if (p) {
            p->AddRef();
        }
    }
    CComPtr(const CComPtr &other) : CComPtr(other.p) {}
    CComPtr(CComPtr &&other) noexcept : p(other.Detach()) {}
    ~CComPtr() { Release(); }
    CComPtr &operator=(CComPtr other) noexcept {
        std::swap(p, other.p);
        return *this;
    }

    operator T *() const { return p; }
    T *operator->() const { return p; }
    T &operator*() const { return *p; }
    // For a method to fill in, so it must be empty.
    T **operator&() { return &p; }

    T *Detach() noexcept { return std::exchange(p, nullptr); }
    void Attach(T *object) {
        if (T *old = std::exchange(p, object)) {
            old->Release();
        }
    }
    void Release() { Attach(nullptr); }
    template <class Other> HRESULT QueryInterface(Other **other) const {
        return p->QueryInterface(IID_PPV_ARGS(other));
    }
};

#endif

// Code pages. With DXC_CP_ACP a byte-order mark decides, and text that has none is UTF-8.
#define DXC_CP_ACP 0
#define DXC_CP_UTF8 65001
#define DXC_CP_UTF16 1200
#define DXC_CP_UTF32 12000
#define DXC_CP_WIDE (sizeof(wchar_t) == 2 ? DXC_CP_UTF16 : DXC_CP_UTF32)

#define DXC_ARG_DEBUG L"-Zi"
#define DXC_ARG_SKIP_VALIDATION L"-Vd"
#define DXC_ARG_SKIP_OPTIMIZATIONS L"-Od"
#define DXC_ARG_PACK_MATRIX_ROW_MAJOR L"-Zpr"
#define DXC_ARG_PACK_MATRIX_COLUMN_MAJOR L"-Zpc"
#define DXC_ARG_AVOID_FLOW_CONTROL L"-Gfa"
#define DXC_ARG_PREFER_FLOW_CONTROL L"-Gfp"
#define DXC_ARG_ENABLE_STRICTNESS L"-Ges"
#define DXC_ARG_ENABLE_BACKWARDS_COMPATIBILITY L"-Gec"
#define DXC_ARG_IEEE_STRICTNESS L"-Gis"
#define DXC_ARG_OPTIMIZATION_LEVEL0 L"-O0"
#define DXC_ARG_OPTIMIZATION_LEVEL1 L"-O1"
#define DXC_ARG_OPTIMIZATION_LEVEL2 L"-O2"
#define DXC_ARG_OPTIMIZATION_LEVEL3 L"-O3"
#define DXC_ARG_WARNINGS_ARE_ERRORS L"-WX"
#define DXC_ARG_RESOURCES_MAY_ALIAS L"-res_may_alias"
#define DXC_ARG_ALL_RESOURCES_BOUND L"-all_resources_bound"

struct DxcBuffer {
    LPCVOID Ptr;
    SIZE_T Size;
    UINT Encoding;
};

struct DxcDefine {
    LPCWSTR Name;
    LPCWSTR Value; // Null stands for 1.
};

enum DXC_OUT_KIND : std::uint32_t {
    DXC_OUT_NONE = 0,
    DXC_OUT_OBJECT = 1, // The module.
    DXC_OUT_ERRORS = 2, // Errors and warnings, which may be empty.
    DXC_OUT_PDB = 3,
    DXC_OUT_SHADER_HASH = 4,
    DXC_OUT_DISASSEMBLY = 5,
    DXC_OUT_HLSL = 6,       // The text that -P asks for.
    DXC_OUT_TEXT = 7,       // The rule that -M or -MD asks for.
    DXC_OUT_REFLECTION = 8, // The JSON that -Fre asks for.
    DXC_OUT_ROOT_SIGNATURE = 9,
};

DXC_INTERFACE_ID(IDxcBlob, "8ba5fb08-5195-40e2-ac58-0d989c3a0102")
struct IDxcBlob : IUnknown {
    virtual LPVOID STDMETHODCALLTYPE GetBufferPointer() = 0;
    virtual SIZE_T STDMETHODCALLTYPE GetBufferSize() = 0;
};

DXC_INTERFACE_ID(IDxcBlobEncoding, "7241d424-2646-4191-97c0-98e96e42fc68")
struct IDxcBlobEncoding : IDxcBlob {
    virtual HRESULT STDMETHODCALLTYPE GetEncoding(BOOL *isKnown, UINT32 *codePage) = 0;
};

// The two string blobs end with a zero, which the buffer's size counts and the string's length does not.
DXC_INTERFACE_ID(IDxcBlobWide, "a3f84eab-0faa-497e-a39c-ee6ed60b2d84")
struct IDxcBlobWide : IDxcBlobEncoding {
    virtual LPCWSTR STDMETHODCALLTYPE GetStringPointer() = 0;
    virtual SIZE_T STDMETHODCALLTYPE GetStringLength() = 0;
};

DXC_INTERFACE_ID(IDxcBlobUtf8, "3da636c9-ba71-4024-a301-30cbf125305b")
struct IDxcBlobUtf8 : IDxcBlobEncoding {
    virtual LPCSTR STDMETHODCALLTYPE GetStringPointer() = 0;
    virtual SIZE_T STDMETHODCALLTYPE GetStringLength() = 0;
};

// Asked on the compiling thread for each place where an include may be. It must not throw.
DXC_INTERFACE_ID(IDxcIncludeHandler, "7f61fc7d-950d-467f-b3e3-3c02fb49187c")
struct IDxcIncludeHandler : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE LoadSource(LPCWSTR path, IDxcBlob **source) = 0;
};

DXC_INTERFACE_ID(IDxcCompilerArgs, "73effe2a-70dc-45f8-9690-eff64c02429d")
struct IDxcCompilerArgs : IUnknown {
    virtual LPCWSTR *STDMETHODCALLTYPE GetArguments() = 0;
    virtual UINT32 STDMETHODCALLTYPE GetCount() = 0;
    virtual HRESULT STDMETHODCALLTYPE AddArguments(LPCWSTR *arguments, UINT32 count) = 0;
    virtual HRESULT STDMETHODCALLTYPE AddArgumentsUTF8(LPCSTR *arguments, UINT32 count) = 0;
    virtual HRESULT STDMETHODCALLTYPE AddDefines(const DxcDefine *defines, UINT32 count) = 0;
};

DXC_INTERFACE_ID(IDxcOperationResult, "cedb484a-d4e9-445a-b991-ca21ca157dc2")
struct IDxcOperationResult : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE GetStatus(HRESULT *status) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetResult(IDxcBlob **primary) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetErrorBuffer(IDxcBlobEncoding **messages) = 0;
};

DXC_INTERFACE_ID(IDxcResult, "58346cda-dde7-4497-9461-6f87af5e0659")
struct IDxcResult : IDxcOperationResult {
    virtual BOOL STDMETHODCALLTYPE HasOutput(DXC_OUT_KIND kind) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetOutput(DXC_OUT_KIND kind, REFIID id, void **output, IDxcBlobWide **name) = 0;
    virtual UINT32 GetNumOutputs() = 0;
    virtual DXC_OUT_KIND GetOutputByIndex(UINT32 index) = 0;
    virtual DXC_OUT_KIND PrimaryOutput() = 0;
};

// A source with errors still returns S_OK: the verdict is the result's status.
DXC_INTERFACE_ID(IDxcCompiler3, "228b4687-5a6a-4730-900c-9702b2203f54")
struct IDxcCompiler3 : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE Compile(const DxcBuffer *source, LPCWSTR *arguments, UINT32 count,
                                              IDxcIncludeHandler *includes, REFIID id, LPVOID *result) = 0;
    virtual HRESULT STDMETHODCALLTYPE Disassemble(const DxcBuffer *object, REFIID id, LPVOID *result) = 0;
};

DXC_INTERFACE_ID(IDxcCompiler, "8c210bf3-011f-4422-8d70-6f9acb8db617")
struct IDxcCompiler : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE Compile(IDxcBlob *source, LPCWSTR name, LPCWSTR entryPoint, LPCWSTR profile,
                                              LPCWSTR *arguments, UINT32 argumentCount, const DxcDefine *defines,
                                              UINT32 defineCount, IDxcIncludeHandler *includes,
                                              IDxcOperationResult **result) = 0;
    virtual HRESULT STDMETHODCALLTYPE Preprocess(IDxcBlob *source, LPCWSTR name, LPCWSTR *arguments,
                                                 UINT32 argumentCount, const DxcDefine *defines, UINT32 defineCount,
                                                 IDxcIncludeHandler *includes, IDxcOperationResult **result) = 0;
    virtual HRESULT STDMETHODCALLTYPE Disassemble(IDxcBlob *object, IDxcBlobEncoding **listing) = 0;
};

DXC_INTERFACE_ID(IDxcCompiler2, "a005a9d9-b8bb-4594-b5c9-0e633bec4d37")
struct IDxcCompiler2 : IDxcCompiler {
    // SPIR-V holds its own debug info, so the last two come back null.
    virtual HRESULT STDMETHODCALLTYPE CompileWithDebug(IDxcBlob *source, LPCWSTR name, LPCWSTR entryPoint,
                                                       LPCWSTR profile, LPCWSTR *arguments, UINT32 argumentCount,
                                                       const DxcDefine *defines, UINT32 defineCount,
                                                       IDxcIncludeHandler *includes, IDxcOperationResult **result,
                                                       LPWSTR *debugName, IDxcBlob **debugBlob) = 0;
};

DXC_INTERFACE_ID(IDxcVersionInfo, "b04f5b50-2059-4f12-a8ff-a1e0cde1cc7e")
struct IDxcVersionInfo : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE GetVersion(UINT32 *major, UINT32 *minor) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetFlags(UINT32 *flags) = 0;
};

// The methods marked DXIL answer E_NOTIMPL unless SPIREFLY_DXC names a real DXC.
DXC_INTERFACE_ID(IDxcUtils, "4605c4cb-2019-492a-ada4-65f20bb7d67f")
struct IDxcUtils : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE CreateBlobFromBlob(IDxcBlob *whole, UINT32 offset, UINT32 length,
                                                         IDxcBlob **part) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlobFromPinned(LPCVOID data, UINT32 size, UINT32 codePage,
                                                           IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE MoveToBlob(LPCVOID data, IMalloc *allocator, UINT32 size, UINT32 codePage,
                                                 IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlob(LPCVOID data, UINT32 size, UINT32 codePage,
                                                 IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE LoadFile(LPCWSTR path, UINT32 *codePage, IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateReadOnlyStreamFromBlob(IDxcBlob *blob, IStream **stream) = 0; // DXIL
    virtual HRESULT STDMETHODCALLTYPE CreateDefaultIncludeHandler(IDxcIncludeHandler **handler) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetBlobAsUtf8(IDxcBlob *blob, IDxcBlobUtf8 **text) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetBlobAsWide(IDxcBlob *blob, IDxcBlobWide **text) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetDxilContainerPart(const DxcBuffer *container, UINT32 code, void **data,
                                                           UINT32 *size) = 0;                                    // DXIL
    virtual HRESULT STDMETHODCALLTYPE CreateReflection(const DxcBuffer *data, REFIID id, void **reflection) = 0; // DXIL
    virtual HRESULT STDMETHODCALLTYPE BuildArguments(LPCWSTR name, LPCWSTR entryPoint, LPCWSTR profile,
                                                     LPCWSTR *arguments, UINT32 argumentCount, const DxcDefine *defines,
                                                     UINT32 defineCount, IDxcCompilerArgs **built) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetPDBContents(IDxcBlob *pdb, IDxcBlob **hash, IDxcBlob **container) = 0; // DXIL
};

DXC_INTERFACE_ID(IDxcLibrary, "e5204dc7-d18c-4c3c-bdfb-851673980fe7")
struct IDxcLibrary : IUnknown {
    virtual HRESULT STDMETHODCALLTYPE SetMalloc(IMalloc *allocator) = 0; // Always E_NOTIMPL.
    virtual HRESULT STDMETHODCALLTYPE CreateBlobFromBlob(IDxcBlob *whole, UINT32 offset, UINT32 length,
                                                         IDxcBlob **part) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlobFromFile(LPCWSTR path, UINT32 *codePage, IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlobWithEncodingFromPinned(LPCVOID data, UINT32 size, UINT32 codePage,
                                                                       IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlobWithEncodingOnHeapCopy(LPCVOID data, UINT32 size, UINT32 codePage,
                                                                       IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateBlobWithEncodingOnMalloc(LPCVOID data, IMalloc *allocator, UINT32 size,
                                                                     UINT32 codePage, IDxcBlobEncoding **blob) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateIncludeHandler(IDxcIncludeHandler **handler) = 0;
    virtual HRESULT STDMETHODCALLTYPE CreateStreamFromBlobReadOnly(IDxcBlob *blob, IStream **stream) = 0; // DXIL
    virtual HRESULT STDMETHODCALLTYPE GetBlobAsUtf8(IDxcBlob *blob, IDxcBlobEncoding **text) = 0;
    virtual HRESULT STDMETHODCALLTYPE GetBlobAsWide(IDxcBlob *blob, IDxcBlobEncoding **text) = 0;
};

constexpr CLSID CLSID_DxcCompiler = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
constexpr CLSID CLSID_DxcCompilerArgs = {0x3e56ae82, 0x224d, 0x470f, {0xa1, 0xa1, 0xfe, 0x30, 0x16, 0xee, 0x9f, 0x9d}};
constexpr CLSID CLSID_DxcUtils = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
constexpr CLSID CLSID_DxcLibrary = CLSID_DxcUtils;

extern "C" {
DXC_API_IMPORT HRESULT STDMETHODCALLTYPE DxcCreateInstance(REFCLSID kind, REFIID id, LPVOID *object);
DXC_API_IMPORT HRESULT STDMETHODCALLTYPE DxcCreateInstance2(IMalloc *allocator, REFCLSID kind, REFIID id,
                                                            LPVOID *object);
}
using DxcCreateInstanceProc = HRESULT(STDMETHODCALLTYPE *)(REFCLSID, REFIID, LPVOID *);
using DxcCreateInstance2Proc = HRESULT(STDMETHODCALLTYPE *)(IMalloc *, REFCLSID, REFIID, LPVOID *);
