// Writes and reads program binaries: a header, then sections that each give their type and length.
//
// Numbers are little-endian. A reader skips sections of a type that it does not know, so adding a type needs no new
// format version; changing the IR dialect or the version of LLVM does.
//
// The checksum is the guard against corruption. Behind it stands LLVM's bitcode reader, which trusts its input.
#include "compiler/binary.h"

#include "compiler/module.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAGIC "WEFTPROG"

enum { FORMAT_VERSION = 1 };
enum section_type { SECTION_BITCODE = 1 };

struct section_header {
    uint64_t type;
    uint64_t size; // of the content that follows
};

static uint32_t checksum_of(const void *binary, size_t size) {
    size_t start = offsetof(struct binary_header, size);
    return crc32_z(0, (const Bytef *)binary + start, size - start);
}

void binary_seal(struct binary_header *header, size_t size) {
    memcpy(header->magic, MAGIC, sizeof header->magic);
    header->version = FORMAT_VERSION;
    header->size = size;
    header->checksum = checksum_of(header, size);
}

cl_int module_write(const struct module *module, struct blob *binary) {
    struct section_header section = {SECTION_BITCODE, module->bitcode.size};
    size_t size = sizeof(struct binary_header) + sizeof section + section.size;
    struct binary_header *header = malloc(size);
    if (!header) return OUT_OF_MEMORY();
    *header = (struct binary_header){.kind = module->kind, .architecture = module->architecture};
    memcpy(mempcpy(header + 1, &section, sizeof section), module->bitcode.data, section.size);
    binary_seal(header, size);
    *binary = (struct blob){header, size};
    return CL_SUCCESS;
}

static cl_int read_header(const struct target *target, const void *binary, size_t size, struct binary_header *header) {
    REQUIRE(size >= sizeof *header, CL_INVALID_BINARY, "%zu bytes are too few for a program binary", size);
    memcpy(header, binary, sizeof *header);
    REQUIRE(!memcmp(header->magic, MAGIC, sizeof header->magic), CL_INVALID_BINARY, "this is not a binary of Weft's");
    REQUIRE(header->version == FORMAT_VERSION, CL_INVALID_BINARY,
            "the binary has format version %u, and this Weft reads version %d", header->version, FORMAT_VERSION);
    REQUIRE(header->size >= sizeof *header && header->size <= size, CL_INVALID_BINARY,
            "the binary is truncated: it has %zu bytes of %zu", size, (size_t)header->size);
    REQUIRE(header->checksum == checksum_of(binary, header->size), CL_INVALID_BINARY,
            "the binary is corrupt: its checksum is wrong");
    REQUIRE(header->kind <= MODULE_EXECUTABLE, CL_INVALID_BINARY, "the binary is of an unknown kind");
    REQUIRE(header->architecture == target->architecture, CL_INVALID_BINARY,
            "the binary was built for another kind of device");
    return CL_SUCCESS;
}

// Yields a copy of the content.
static cl_int read_section(const char *binary, size_t size, enum section_type type, struct blob *content) {
    struct section_header section;
    for (size_t at = sizeof(struct binary_header); size - at >= sizeof section; at += section.size) {
        memcpy(&section, binary + at, sizeof section);
        at += sizeof section;
        REQUIRE(section.size <= size - at, CL_INVALID_BINARY, "the binary is corrupt: a section runs past its end");
        if (section.type != type || !section.size) continue;
        *content = (struct blob){malloc(section.size), section.size};
        if (!content->data) return OUT_OF_MEMORY();
        memcpy(content->data, binary + at, section.size);
        return CL_SUCCESS;
    }
    return FAIL(CL_INVALID_BINARY, "the binary holds no program");
}

cl_int binary_unpack(const struct target *target, const void *binary, size_t size, struct module *module) {
    struct binary_header header;
    TRY(read_header(target, binary, size, &header));
    *module = (struct module){header.kind, header.architecture};
    return read_section(binary, header.size, SECTION_BITCODE, &module->bitcode);
}

static void verify(struct job *job, void *bitcode) {
    job->module = bitcode_read(job, *(struct blob *)bitcode);
    job_verify(job);
}

cl_int module_read(const struct target *target, const void *binary, size_t size, struct module **module) {
    struct module content;
    TRY(binary_unpack(target, binary, size, &content));
    struct text log = {0};
    bool is_valid = job_run(target, &log, verify, &content.bitcode);
    text_free(&log);
    if (is_valid) return module_create(target, content.kind, content.bitcode, module);
    free(content.bitcode.data);
    return FAIL(CL_INVALID_BINARY, "the binary is corrupt: %s", failure_reason());
}
