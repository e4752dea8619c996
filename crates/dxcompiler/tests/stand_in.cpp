// Stands in for a real DXC's library. It makes a "container" only if the parameters came through as client.cpp gave
// them.

#include <dxc/dxcapi.h>

#include <string_view>

namespace {

template <class Interface> struct Lasting : Interface {
    HRESULT QueryInterface(REFIID, void **object) override {
        *object = this;
        return S_OK;
    }
    ULONG AddRef() override { return 1; }
    ULONG Release() override { return 1; }
};

struct Container : Lasting<IDxcBlob> {
    char bytes[8] = "DXBCfor";
    LPVOID GetBufferPointer() override { return bytes; }
    SIZE_T GetBufferSize() override { return sizeof bytes; }
} container;

struct Result : Lasting<IDxcOperationResult> {
    HRESULT GetStatus(HRESULT *status) override { return *status = S_OK; }
    HRESULT GetResult(IDxcBlob **blob) override { return container.QueryInterface(IID_PPV_ARGS(blob)); }
    HRESULT GetErrorBuffer(IDxcBlobEncoding **) override { return S_OK; }
} result;

HRESULT answer(std::wstring_view profile, void *out) {
    return profile == L"ps_6_0" ? result.QueryInterface({}, static_cast<void **>(out)) : E_INVALIDARG;
}

struct Compiler : Lasting<IDxcCompiler3> {
    HRESULT Compile(const DxcBuffer *, LPCWSTR *words, UINT32 count, IDxcIncludeHandler *, REFIID,
                    LPVOID *out) override {
        return answer(words[count - 1], static_cast<void *>(out));
    }
    HRESULT Disassemble(const DxcBuffer *, REFIID, LPVOID *) override { return E_FAIL; }
} compiler;

struct OlderCompiler : Lasting<IDxcCompiler2> {
    HRESULT Compile(IDxcBlob *, LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, UINT32, const DxcDefine *, UINT32,
                    IDxcIncludeHandler *, IDxcOperationResult **) override {
        return E_FAIL;
    }
    HRESULT Preprocess(IDxcBlob *, LPCWSTR, LPCWSTR *, UINT32, const DxcDefine *, UINT32, IDxcIncludeHandler *,
                       IDxcOperationResult **) override {
        return E_FAIL;
    }
    HRESULT Disassemble(IDxcBlob *, IDxcBlobEncoding **) override { return E_FAIL; }
    HRESULT CompileWithDebug(IDxcBlob *, LPCWSTR, LPCWSTR, LPCWSTR profile, LPCWSTR *, UINT32, const DxcDefine *,
                             UINT32, IDxcIncludeHandler *, IDxcOperationResult **out, LPWSTR *, IDxcBlob **) override {
        return answer(profile, static_cast<void *>(out));
    }
} olderCompiler;

struct Utils : Lasting<IDxcUtils> {
    HRESULT GetDxilContainerPart(const DxcBuffer *whole, UINT32, void **data, UINT32 *size) override {
        *data = container.bytes;
        *size = UINT32(whole->Size);
        return S_OK;
    }
    HRESULT CreateBlobFromBlob(IDxcBlob *, UINT32, UINT32, IDxcBlob **) override { return E_FAIL; }
    HRESULT CreateBlobFromPinned(LPCVOID, UINT32, UINT32, IDxcBlobEncoding **) override { return E_FAIL; }
    HRESULT MoveToBlob(LPCVOID, IMalloc *, UINT32, UINT32, IDxcBlobEncoding **) override { return E_FAIL; }
    HRESULT CreateBlob(LPCVOID, UINT32, UINT32, IDxcBlobEncoding **) override { return E_FAIL; }
    HRESULT LoadFile(LPCWSTR, UINT32 *, IDxcBlobEncoding **) override { return E_FAIL; }
    HRESULT CreateReadOnlyStreamFromBlob(IDxcBlob *, IStream **) override { return E_FAIL; }
    HRESULT CreateDefaultIncludeHandler(IDxcIncludeHandler **) override { return E_FAIL; }
    HRESULT GetBlobAsUtf8(IDxcBlob *, IDxcBlobUtf8 **) override { return E_FAIL; }
    HRESULT GetBlobAsWide(IDxcBlob *, IDxcBlobWide **) override { return E_FAIL; }
    HRESULT CreateReflection(const DxcBuffer *, REFIID, void **) override { return E_FAIL; }
    HRESULT BuildArguments(LPCWSTR, LPCWSTR, LPCWSTR, LPCWSTR *, UINT32, const DxcDefine *, UINT32,
                           IDxcCompilerArgs **) override {
        return E_FAIL;
    }
    HRESULT GetPDBContents(IDxcBlob *, IDxcBlob **, IDxcBlob **) override { return E_FAIL; }
} utils;

} // namespace

extern "C" HRESULT DxcCreateInstance(REFCLSID kind, REFIID id, LPVOID *object) {
    if (kind != CLSID_DxcCompiler) {
        return utils.QueryInterface(id, object);
    }
    return id == __uuidof(IDxcCompiler3) ? compiler.QueryInterface(id, object)
                                         : olderCompiler.QueryInterface(id, object);
}
