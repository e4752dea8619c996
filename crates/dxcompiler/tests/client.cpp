// Uses every interface as an engine would. It builds with our dxcapi.h or with DXC's, and each check holds for DXC's
// library too, but for those in `onlyOurs`.
//
//   client          SPIR-V; it writes its files to the working folder
//   client common   the same without `onlyOurs`
//   client dxil     what SPIREFLY_DXC hands on; it prints the status, the messages and the object's first four bytes

#include <dxc/dxcapi.h>

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace {

std::atomic<int> failures{0};

void check(bool holds, const char *claim, int line) {
    if (!holds) {
        std::printf("line %d: not so: %s\n", line, claim);
        ++failures;
    }
}
#define CHECK(...) check((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define OK(...) CHECK((__VA_ARGS__) == S_OK)

using Words = std::vector<LPCWSTR>;
constexpr std::string_view kMagic = "\x03\x02\x23\x07";
constexpr std::string_view kRed = "float4 main() : SV_Target { return float4(1, 0, 0, 1); }";
constexpr CLSID kValidator = {0x8ca3e215, 0xf728, 0x4cf3, {0x8c, 0xdd, 0x88, 0xaf, 0x91, 0x75, 0x87, 0xa1}};

template <class Interface> CComPtr<Interface> create(REFCLSID kind) {
    CComPtr<Interface> object;
    OK(DxcCreateInstance(kind, IID_PPV_ARGS(&object)));
    return object;
}

std::string bytes(IDxcBlob *blob) {
    const bool isEmpty = !blob || blob->GetBufferSize() == 0;
    return isEmpty ? "" : std::string(static_cast<const char *>(blob->GetBufferPointer()), blob->GetBufferSize());
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

HRESULT status(IDxcOperationResult *result) {
    HRESULT verdict = E_POINTER;
    OK(result->GetStatus(&verdict));
    return verdict;
}

std::string primary(IDxcOperationResult *result) {
    CComPtr<IDxcBlob> blob;
    OK(result->GetResult(&blob));
    return bytes(blob);
}

std::string text(IDxcResult *result, DXC_OUT_KIND kind) {
    CComPtr<IDxcBlobUtf8> blob;
    OK(result->GetOutput(kind, IID_PPV_ARGS(&blob), nullptr));
    return blob ? std::string(blob->GetStringPointer(), blob->GetStringLength()) : "";
}

CComPtr<IDxcResult> run(const DxcBuffer &source, Words words, IDxcIncludeHandler *includes = nullptr) {
    CComPtr<IDxcResult> result;
    const auto compiler = create<IDxcCompiler3>(CLSID_DxcCompiler);
    OK(compiler->Compile(&source, words.data(), UINT32(words.size()), includes, IID_PPV_ARGS(&result)));
    return result;
}

CComPtr<IDxcResult> compile(std::string_view source, Words words = {}, IDxcIncludeHandler *includes = nullptr) {
    words.insert(words.end(), {L"-spirv", L"-T", L"ps_6_0"});
    return run({source.data(), source.size(), DXC_CP_UTF8}, words, includes);
}

// An object on the stack, which counts its references so that a test can see them all given back.
template <class Interface> struct Counted : Interface {
    ULONG references = 1;
    HRESULT QueryInterface(REFIID id, void **object) override {
        const bool isOurs = id == __uuidof(Interface) || id == __uuidof(IUnknown);
        *object = isOurs ? this : nullptr;
        references += isOurs;
        return isOurs ? S_OK : E_NOINTERFACE;
    }
    ULONG AddRef() override { return ++references; }
    ULONG Release() override { return --references; }
};

struct Includes : Counted<IDxcIncludeHandler> {
    std::map<std::wstring, std::string> files;
    std::vector<std::wstring> asked;
    HRESULT LoadSource(LPCWSTR path, IDxcBlob **source) override {
        asked.emplace_back(path);
        *source = nullptr;
        const auto file = files.find(path);
        if (file == files.end()) {
            return E_FAIL;
        }
        CComPtr<IDxcBlobEncoding> blob;
        OK(create<IDxcUtils>(CLSID_DxcUtils)
               ->CreateBlob(file->second.data(), UINT32(file->second.size()), CP_UTF8, &blob));
        *source = blob.Detach();
        return S_OK;
    }
};

struct Allocator : Counted<IMalloc> {
    void *given = nullptr;
    void *Alloc(SIZE_T size) override { return std::malloc(size); }
    void *Realloc(void *memory, SIZE_T size) override { return std::realloc(memory, size); }
    void Free(void *memory) override {
        given = memory == given ? nullptr : given;
        std::free(memory);
    }
    SIZE_T GetSize(void *) override { return 0; }
    int DidAlloc(void *) override { return -1; }
    void HeapMinimize() override {}
};

void results() {
    const auto good = compile(kRed, {L"-Fo", L"red.spv"});
    CHECK(status(good) == S_OK && good->PrimaryOutput() == DXC_OUT_OBJECT);
    CHECK(good->HasOutput(DXC_OUT_ERRORS) && text(good, DXC_OUT_ERRORS).empty());
    CHECK(!good->HasOutput(DXC_OUT_PDB) && !good->HasOutput(DXC_OUT_REFLECTION));
    CHECK(good->GetNumOutputs() >= 2 && good->GetOutputByIndex(1) == DXC_OUT_ERRORS);
    CComPtr<IDxcBlob> object, absent;
    CComPtr<IDxcBlobWide> name;
    OK(good->GetOutput(DXC_OUT_OBJECT, IID_PPV_ARGS(&object), &name));
    CHECK(bytes(object).substr(0, 4) == kMagic && std::wstring(name->GetStringPointer()) == L"red.spv");
    CHECK(good->GetOutput(DXC_OUT_PDB, IID_PPV_ARGS(&absent), nullptr) == E_INVALIDARG);
    CHECK(!std::ifstream("red.spv"));
    std::ofstream("client.spv", std::ios::binary) << bytes(object);

    const auto bad = compile("float4 main() : SV_Target {\n  return shade;\n}", {L"b\u00e4d.hlsl"});
    CHECK(status(bad) == E_FAIL && primary(bad).empty() && bad->HasOutput(DXC_OUT_OBJECT));
    CHECK(has(text(bad, DXC_OUT_ERRORS), "b\xc3\xa4"
                                         "d.hlsl:2:10: error: "));
    CHECK(has(text(compile("nonsense"), DXC_OUT_ERRORS), "hlsl.hlsl:1:"));
    CComPtr<IDxcBlobWide> wide;
    OK(compile("nonsense", {L"-encoding", L"wide"})->GetOutput(DXC_OUT_ERRORS, IID_PPV_ARGS(&wide), nullptr));

    const auto refused = compile(kRed, {L"-unheard-of"});
    CHECK(status(refused) == E_INVALIDARG && has(text(refused, DXC_OUT_ERRORS), "-unheard-of"));
    const auto expanded = compile("int a = N;", {L"-P", L"-Fi", L"a.i", L"-DN=42"});
    CHECK(expanded->PrimaryOutput() == DXC_OUT_HLSL && has(text(expanded, DXC_OUT_HLSL), "int a = 42;"));
    const auto rule = compile(kRed, {L"-M", L"a.hlsl"});
    CHECK(rule->PrimaryOutput() == DXC_OUT_TEXT && has(text(rule, DXC_OUT_TEXT), "a.hlsl:"));
}

void encodings() {
    const std::string expected = primary(compile(kRed)), plain(kRed), marked = "\xef\xbb\xbf" + plain;
    const std::wstring wide(kRed.begin(), kRed.end());
    const DxcBuffer sources[] = {
        {plain.c_str(), plain.size() + 1, DXC_CP_UTF8},
        {plain.data(), plain.size(), DXC_CP_ACP},
        {marked.data(), marked.size(), DXC_CP_ACP},
        {marked.data(), marked.size(), DXC_CP_UTF8},
        {wide.data(), sizeof(wchar_t) * wide.size(), DXC_CP_WIDE},
    };
    for (const DxcBuffer &source : sources) {
        CHECK(primary(run(source, {L"-spirv", L"-Tps_6_0"})) == expected);
    }
}

void blobs() {
    const auto utils = create<IDxcUtils>(CLSID_DxcUtils);
    const char word[] = "h\xc3\xa9llo";
    CComPtr<IDxcBlobEncoding> pinned, copied, empty, moved, loaded, missing;
    OK(utils->CreateBlobFromPinned(word, 6, CP_UTF8, &pinned));
    OK(utils->CreateBlob(word, 6, CP_UTF8, &copied));
    OK(utils->CreateBlob(nullptr, 0, CP_UTF8, &empty));
    CHECK(pinned->GetBufferPointer() == word && pinned->GetBufferSize() == 6);
    CHECK(copied->GetBufferPointer() != word && copied->GetBufferSize() == 7 && empty->GetBufferSize() == 0);
    BOOL isKnown = false;
    UINT32 page = 0;
    OK(copied->GetEncoding(&isKnown, &page));
    CHECK(isKnown && page == CP_UTF8);

    CComPtr<IDxcBlobUtf8> unended, narrow;
    CComPtr<IDxcBlobWide> wide;
    CHECK(pinned.QueryInterface(&unended) == E_NOINTERFACE);
    OK(utils->GetBlobAsWide(pinned, &wide));
    CHECK(std::wstring(wide->GetStringPointer()) == L"h\u00e9llo" && wide->GetStringLength() == 5);
    OK(utils->GetBlobAsUtf8(wide, &narrow));
    CHECK(std::string(narrow->GetStringPointer()) == word && narrow->GetStringLength() == 6);

    CComPtr<IDxcBlob> part, beyond;
    OK(utils->CreateBlobFromBlob(copied, 3, 2, &part));
    CHECK(utils->CreateBlobFromBlob(copied, 3, 5, &beyond) == E_INVALIDARG && !beyond);
    copied.Release();
    CHECK(bytes(part) == "ll");

    Allocator allocator;
    allocator.given = allocator.Alloc(8);
    OK(utils->MoveToBlob(allocator.given, &allocator, 8, CP_ACP, &moved));
    CHECK(allocator.given != nullptr);
    moved.Release();
    CHECK(allocator.given == nullptr && allocator.references == 1);

    std::ofstream("h\xc3\xa9llo.txt") << "four";
    OK(utils->LoadFile(L"h\u00e9llo.txt", &page, &loaded));
    CHECK(bytes(loaded) == "four" && FAILED(utils->LoadFile(L"absent.txt", nullptr, &missing)) && !missing);
}

void includes() {
    Includes handler;
    handler.files = {{L"./lib/tint.h", "#pragma once\n#include \"red.h\""}, {L"./lib/red.h", std::string(kRed)}};
    const auto result = compile("#include \"tint.h\"\n#include <tint.h>", {L"src/a.hlsl", L"-I", L"lib"}, &handler);
    CHECK(primary(result) == primary(compile(kRed)) && handler.references == 1);
    CHECK(handler.asked == std::vector<std::wstring>{L"./src/tint.h", L"./lib/tint.h", L"./lib/red.h"});

    std::ofstream("red.h") << kRed;
    CComPtr<IDxcIncludeHandler> disk;
    CComPtr<IDxcBlob> loaded;
    OK(create<IDxcUtils>(CLSID_DxcUtils)->CreateDefaultIncludeHandler(&disk));
    OK(disk->LoadSource(L"./red.h", &loaded));
    CHECK(bytes(loaded) == kRed && status(compile("#include \"red.h\"", {}, disk)) == S_OK);
    CHECK(has(text(compile("#include \"red.h\""), DXC_OUT_ERRORS), "not found"));
}

void arguments() {
    Words words = {L"-spirv", L"-E", L"other", L"-Tvs_6_0"};
    const DxcDefine defines[] = {{L"A", L"2"}, {L"B", nullptr}};
    LPCSTR narrow[] = {"-O0"};
    CComPtr<IDxcCompilerArgs> built;
    OK(create<IDxcUtils>(CLSID_DxcUtils)
           ->BuildArguments(L"a.hlsl", L"main", L"ps_6_0", words.data(), 4, defines, 2, &built));
    OK(built->AddArgumentsUTF8(narrow, 1));
    OK(built->AddArguments(words.data(), 1));
    OK(built->AddDefines(defines, 1));
    std::wstring line;
    for (UINT32 at = 0; at < built->GetCount(); ++at) {
        line += std::wstring(built->GetArguments()[at]) + L" ";
    }
    CHECK(line == L"a.hlsl -E main -T ps_6_0 -spirv -D A=2 -D B -O0 -spirv -D A=2 ");
    CHECK(create<IDxcCompilerArgs>(CLSID_DxcCompilerArgs)->GetCount() == 0);
}

void olderInterfaces() {
    const auto compiler = create<IDxcCompiler2>(CLSID_DxcCompiler);
    const std::string_view source = "float4 main() : SV_Target { return float4(RED, 0, 0, 1); }";
    CComPtr<IDxcBlobEncoding> blob;
    OK(create<IDxcLibrary>(CLSID_DxcLibrary)
           ->CreateBlobWithEncodingOnHeapCopy(source.data(), UINT32(source.size()), CP_UTF8, &blob));
    LPCWSTR spirv = L"-spirv";
    const DxcDefine red = {L"RED", nullptr};
    CComPtr<IDxcOperationResult> plain, debugged, expanded;
    CComPtr<IDxcBlob> debug;
    LPWSTR debugName = nullptr;
    OK(compiler->Compile(blob, L"a.hlsl", L"main", L"ps_6_0", &spirv, 1, &red, 1, nullptr, &plain));
    OK(compiler->CompileWithDebug(blob, nullptr, nullptr, L"ps_6_0", &spirv, 1, &red, 1, nullptr, &debugged, &debugName,
                                  &debug));
    OK(compiler->Preprocess(blob, L"a.hlsl", &spirv, 1, &red, 1, nullptr, &expanded));
    CHECK(primary(plain) == primary(compile(kRed)) && primary(debugged) == primary(plain) && !debug && !debugName);
    CHECK(has(primary(expanded), "float4(1, 0, 0, 1)"));

    CComPtr<IDxcCompiler3> newer;
    CComPtr<IDxcVersionInfo> version;
    CComPtr<IUnknown> one, other;
    CComPtr<IDxcBlob> wrong;
    OK(compiler.QueryInterface(&newer));
    OK(compiler.QueryInterface(&version));
    OK(compiler.QueryInterface(&one));
    OK(version.QueryInterface(&other));
    CHECK(one.p == other.p && compiler.QueryInterface(&wrong) == E_NOINTERFACE);
    UINT32 major = 0, minor = 0;
    OK(version->GetVersion(&major, &minor));
    CHECK(major == 1 && minor == 10);
}

// Threads with the small stacks of a job system.
void threads(const std::string &source) {
    struct Job {
        std::string source, module;
        pthread_t thread{};
    };
    const auto work = [](void *job) -> void * {
        static_cast<Job *>(job)->module = primary(compile(static_cast<Job *>(job)->source));
        return nullptr;
    };
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SIZE_T{128} << 10);
    std::vector<Job> jobs(8, {source, ""});
    for (Job &job : jobs) {
        CHECK(pthread_create(&job.thread, &small, work, &job) == 0);
    }
    const std::string expected = primary(compile(source));
    for (Job &job : jobs) {
        pthread_join(job.thread, nullptr);
        CHECK(!expected.empty() && job.module == expected);
    }
    pthread_attr_destroy(&small);
}

void onlyOurs() {
    threads("float main(float x : X) : SV_Target { return " + std::string(400, '(') + "x" + std::string(400, ')') +
            "; }");
    CHECK(has(text(compile(kRed, {L"-Fre", L"a.json"}), DXC_OUT_REFLECTION), "\"entry_points\""));

    const auto compiler = create<IDxcCompiler3>(CLSID_DxcCompiler);
    const std::string module = primary(compile(kRed));
    const DxcBuffer whole = {module.data(), module.size(), 0}, cut = {module.data(), 24, 0};
    CComPtr<IDxcResult> listing, noListing, nothing;
    OK(compiler->Disassemble(&whole, IID_PPV_ARGS(&listing)));
    OK(compiler->Disassemble(&cut, IID_PPV_ARGS(&noListing)));
    CHECK(has(text(listing, DXC_OUT_DISASSEMBLY), "OpEntryPoint Fragment %main") && status(noListing) == E_FAIL);

    LPCWSTR null = nullptr;
    CHECK(compiler->Compile(nullptr, nullptr, 0, nullptr, IID_PPV_ARGS(&nothing)) == E_INVALIDARG);
    CHECK(compiler->Compile(&whole, nullptr, 1, nullptr, IID_PPV_ARGS(&nothing)) == E_INVALIDARG);
    CHECK(compiler->Compile(&whole, &null, 1, nullptr, IID_PPV_ARGS(&nothing)) == E_INVALIDARG);
    CHECK(compiler->Compile(&whole, nullptr, 0, nullptr, __uuidof(IDxcResult), nullptr) == E_POINTER);
    CComPtr<IUnknown> validator;
    CHECK(DxcCreateInstance(kValidator, IID_PPV_ARGS(&validator)) == E_NOINTERFACE);
}

void dxil() {
    const auto result = run({kRed.data(), kRed.size(), CP_UTF8}, {L"-T", L"ps_6_0"});
    CComPtr<IDxcBlobEncoding> messages, source;
    OK(result->GetErrorBuffer(&messages));
    std::printf("%x|%s|%.4s", unsigned(status(result)), bytes(messages).c_str(), primary(result).c_str());
    CHECK(primary(compile(kRed)).substr(0, 4) == kMagic);
    if (FAILED(status(result))) {
        return;
    }
    const auto utils = create<IDxcUtils>(CLSID_DxcUtils);
    CComPtr<IDxcOperationResult> older;
    OK(utils->CreateBlob(kRed.data(), UINT32(kRed.size()), CP_UTF8, &source));
    OK(create<IDxcCompiler>(CLSID_DxcCompiler)
           ->Compile(source, L"a.hlsl", L"main", L"ps_6_0", nullptr, 0, nullptr, 0, nullptr, &older));
    const std::string container = primary(older);
    const DxcBuffer buffer = {container.data(), container.size(), 0};
    void *part = nullptr;
    UINT32 size = 0;
    OK(utils->GetDxilContainerPart(&buffer, 'D' | 'X' << 8 | 'I' << 16 | 'L' << 24, &part, &size));
    CHECK(container.substr(0, 4) == "DXBC" && part && size > 0 && create<IUnknown>(kValidator));
}

} // namespace

int main(int count, char **words) {
    if (count > 1 && std::string_view(words[1]) == "dxil") {
        dxil();
    } else {
        for (const auto test : {results, encodings, blobs, includes, arguments, olderInterfaces}) {
            test();
        }
        if (count == 1) {
            onlyOurs();
        }
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
