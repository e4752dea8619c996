/* Registers the kernels and variables that the new driver's objects list in llvm_offload_entries. */

#define HIDDEN __attribute__((visibility("hidden")))

struct entry {
    unsigned long long reserved;
    unsigned short version, producer;
    unsigned flags;
    void *address;
    const char *name;
    unsigned long long size, data;
    void *second_address;
};

enum { PRODUCER_HIP = 4 };
enum { VARIABLE, MANAGED, SURFACE, TEXTURE, KIND = 7, EXTERNAL = 8, CONSTANT = 16, NORMALIZED = 32 };

extern HIDDEN const struct entry __start_llvm_offload_entries[], __stop_llvm_offload_entries[];
extern HIDDEN const char spirefly_fat_binary[];
extern HIDDEN void **spirefly_handle;

void **__hipRegisterFatBinary(const void *);
void __hipUnregisterFatBinary(void **);
void __hipRegisterFunction(void **, void *, const char *, const char *, int, void *, void *, void *, void *, int *);
void __hipRegisterVar(void **, void *, const char *, const char *, int, __SIZE_TYPE__, int, int);
void __hipRegisterManagedVar(void **, void *, void *, const char *, __SIZE_TYPE__, unsigned);
void __hipRegisterSurface(void **, void *, const char *, const char *, int, int);
void __hipRegisterTexture(void **, void *, const char *, const char *, int, int, int);
int atexit(void (*)(void));

static const struct {
    unsigned magic, version;
    const void *bundle, *unused;
} wrapper __attribute__((section(".hipFatBinSegment"))) = {0x48495046, 1, spirefly_fat_binary, 0};

static void unregister_device_code(void) {
    if (spirefly_handle) {
        __hipUnregisterFatBinary(spirefly_handle);
        spirefly_handle = 0;
    }
}

static void register_entry(void **handle, const struct entry *entry) {
    void *address = entry->address;
    const char *name = entry->name;
    const int external = !!(entry->flags & EXTERNAL), kind = (int)(entry->flags & KIND);
    if (entry->size == 0) {
        __hipRegisterFunction(handle, address, name, name, -1, 0, 0, 0, 0, 0);
    } else if (kind == VARIABLE) {
        __hipRegisterVar(handle, address, name, name, external, entry->size, !!(entry->flags & CONSTANT), 0);
    } else if (kind == MANAGED) {
        __hipRegisterManagedVar(handle, entry->second_address, address, name, entry->size, (unsigned)entry->data);
    } else if (kind == SURFACE) {
        __hipRegisterSurface(handle, address, name, name, (int)entry->data, external);
    } else if (kind == TEXTURE) {
        __hipRegisterTexture(handle, address, name, name, (int)entry->data, !!(entry->flags & NORMALIZED), external);
    }
}

/* Before the program's own constructors, which may launch kernels. */
__attribute__((constructor(101))) static void register_device_code(void) {
    if (!spirefly_handle) {
        spirefly_handle = __hipRegisterFatBinary(&wrapper);
    }
    for (const struct entry *entry = __start_llvm_offload_entries; entry != __stop_llvm_offload_entries; entry++) {
        if (entry->producer == PRODUCER_HIP) {
            register_entry(spirefly_handle, entry);
        }
    }
    atexit(unregister_device_code);
}
