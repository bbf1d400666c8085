// Reads as much of a cubin or a fatbin as tells whether a GPU could load it.
#include <elf.h>

#include <algorithm>

#include "state.h"

namespace standin {
namespace {

constexpr uint32_t kFatbinMagic = 0xba55ed50;
constexpr uint16_t kMachineCuda = 190;

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t size;  // of the entries that follow
};

struct FatbinEntry {
  uint16_t kind;  // 1 for PTX, 2 for a cubin
  uint16_t version;
  uint32_t header_size;
  uint64_t size;  // of the code that follows
  uint32_t unused[3];
  uint32_t arch;
};

template <class T>
T Read(const char *at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

bool IsCubin(const char *image) { return std::strncmp(image, ELFMAG, SELFMAG) == 0; }

// Machine code runs on its own major version, from its minor version on.
bool Runs(int arch) {
  const int capability = Number("capability", 90);
  return arch / 10 == capability / 10 && arch <= capability;
}

unsigned ReadCubin(const char *image, std::string *code) {
  const auto header = Read<Elf64_Ehdr>(image);
  if (header.e_machine != kMachineCuda)
    return kInvalidImage;
  // Version 8 of the format moved the architecture to the second byte of the flags.
  const int shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  if (!Runs(header.e_flags >> shift & 0xff))
    return kNoBinaryForGpu;
  code->assign(image, std::max(header.e_shoff, header.e_phoff));  // these tables come last
  return kSuccess;
}

}  // namespace

bool IsBinary(const char *image) {
  return IsCubin(image) || std::strncmp(image, (const char *)&kFatbinMagic, 4) == 0;
}

unsigned ReadBinary(const char *image, std::string *code) {
  if (IsCubin(image))
    return ReadCubin(image, code);
  const auto header = Read<FatbinHeader>(image);
  const char *at = image + header.header_size;
  const char *end = at + header.size;
  unsigned status = kNoBinaryForGpu;
  while (at < end) {
    const auto entry = Read<FatbinEntry>(at);
    const size_t left = end - at;
    if (entry.header_size < sizeof entry || entry.header_size + entry.size > left)
      return kInvalidImage;
    const char *contents = at + entry.header_size;
    const bool fits = entry.kind == 1 ? entry.arch <= Number("capability", 90) : Runs(entry.arch);
    if (fits && IsCubin(contents))
      return ReadCubin(contents, code);
    if (fits)
      status = kSuccess;
    at = contents + entry.size;
  }
  return status;
}

}  // namespace standin
