// A qemu plugin that records what a guest executes between two marks (see workload.cpp).
//
// usage: qemu-ARCH -plugin libtracer.so,out=FILE[,addresses=on] PROGRAM
// For each marked span it writes "span DIGEST", then "TIMES INSTRUCTION..." in hex for each block
// of code that ran. The digest is of the blocks in their order, and with addresses=on of every
// address that was read or written as well.
#include <cstdint>
#include <cstdio>
#include <deque>
#include <string>
#include <string_view>

#include "arm/mark.hpp"

// Debian ships no qemu-plugin.h, so this declares what is used of version 1 of the interface.
extern "C" {
using Id = std::uint64_t;
using Word = std::uint64_t;
void qemu_plugin_register_vcpu_tb_trans_cb(Id, void (*)(Id, void* block));
void qemu_plugin_register_vcpu_tb_exec_cb(void* block, void (*)(unsigned, void*), int flags, void*);
void qemu_plugin_register_vcpu_mem_cb(void* instruction,
                                      void (*)(unsigned, std::uint32_t, Word address, void*),
                                      int flags, int accesses, void*);
void qemu_plugin_register_vcpu_syscall_cb(Id, void (*)(Id, unsigned, std::int64_t, Word, Word, Word,
                                                       Word, Word, Word, Word, Word));
std::size_t qemu_plugin_tb_n_insns(const void* block);
Word qemu_plugin_tb_vaddr(const void* block);
void* qemu_plugin_tb_get_insn(const void* block, std::size_t index);
const void* qemu_plugin_insn_data(const void* instruction);
std::size_t qemu_plugin_insn_size(const void* instruction);

int qemu_plugin_version = 1;
}

namespace {

struct Block {
  Word address;
  std::string code = {};
  std::uint64_t times = 0;
};

std::deque<Block> blocks;
std::FILE* out = nullptr;
bool recording = false, with_addresses = false;
std::uint64_t digest = 0;

void absorb(Word value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio
  digest ^= digest >> 32;
}

void on_execution(unsigned /*processor*/, void* data) {
  if (!recording) return;
  Block& block = *static_cast<Block*>(data);
  ++block.times;
  absorb(block.address);
}

void on_access(unsigned /*processor*/, std::uint32_t /*kind*/, Word address, void* /*data*/) {
  if (recording) absorb(address);
}

void on_translation(Id /*plugin*/, void* translated) {
  constexpr int reads_and_writes = 3;
  Block& block = blocks.emplace_back(Block{qemu_plugin_tb_vaddr(translated)});
  for (std::size_t i = 0; i < qemu_plugin_tb_n_insns(translated); ++i) {
    void* const instruction = qemu_plugin_tb_get_insn(translated, i);
    const auto* const bytes = static_cast<const std::uint8_t*>(qemu_plugin_insn_data(instruction));
    block.code += ' ';
    for (std::size_t j = 0; j < qemu_plugin_insn_size(instruction); ++j) {
      for (const int shift : {4, 0}) block.code += "0123456789abcdef"[bytes[j] >> shift & 15];
    }
    if (with_addresses) {
      qemu_plugin_register_vcpu_mem_cb(instruction, on_access, 0, reads_and_writes, nullptr);
    }
  }
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_execution, 0, &block);
}

void on_system_call(Id, unsigned, std::int64_t, Word first, Word, Word, Word, Word, Word, Word,
                    Word) {
  if (first != cpabe::testing::mark_descriptor) return;
  recording = !recording;
  if (recording) return;
  std::fprintf(out, "span %016llx\n", static_cast<unsigned long long>(digest));
  for (Block& block : blocks) {
    if (block.times == 0) continue;
    std::fprintf(out, "%llx%s\n", static_cast<unsigned long long>(block.times), block.code.c_str());
    block.times = 0;
  }
  std::fflush(out);
  digest = 0;
}

}  // namespace

extern "C" int qemu_plugin_install(Id plugin, const void* /*machine*/, int count, char** options) {
  for (int i = 0; i < count; ++i) {
    const std::string_view option = options[i];
    if (option.starts_with("out=")) out = std::fopen(options[i] + 4, "w");
    if (option == "addresses=on") with_addresses = true;
  }
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
  return out == nullptr ? 1 : 0;
}
