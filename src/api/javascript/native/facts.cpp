// What JavaScript asks about errors, keys, files and vaults, besides what cpabe.h tells.
#include "api/javascript/native/host.hpp"
#include "api/keys.hpp"
#include "api/vaults.hpp"
#include "base/text.hpp"
#include "core/control_files.hpp"
#include "core/inspect.hpp"

using namespace cpabe;
using namespace cpabe::api;

namespace {

// A tool that unpacks a zip may take these for separators, a drive or a repository.
bool is_unsafe_to_unpack(std::string_view path) {
  return path.find('\\') != path.npos || path.find(':') == 1 || !is_utf8(path) ||
         std::ranges::any_of(split(path, '/'), ops::governs_other_files);
}

}  // namespace

CPABE_EXPORT const char* cpabe_js_error_exact_reason(const cpabe_error* error) {
  static constexpr std::array names = {
#define CPABE_REASON(name, code, in_c) #name,
#include "base/reasons.inc"
#undef CPABE_REASON
  };
  return names.at(static_cast<std::size_t>(error->exact_reason));
}

CPABE_EXPORT std::size_t cpabe_js_error_cause_size(const cpabe_error* error) {
  return std::min(error->cause_size, error->message.size());
}

// As cpabe_key_parse. `name` is how messages call it.
CPABE_EXPORT cpabe_status cpabe_js_key_parse(const char* name, const void* data, std::size_t size,
                                             const cpabe_options* options, cpabe_key** key,
                                             cpabe_error** error) {
  return make_key(options, key, error, [&](const GivenOptions& given) {
    io::BytesSource bytes(bytes_at(data, size));
    const Origin origin{printable(name)};
    return concerning(origin.name, [&] { return read_any_key(bytes, origin, given); });
  });
}

// By the start of a file: its "kind", or "old" for one of Bethencourt's toolkit, "age" or "".
CPABE_EXPORT cpabe_status cpabe_js_identify(const void* data, std::size_t size, cpabe_buffer* name,
                                            cpabe_error** error) {
  return Call::run(error, [&](Call& /*call*/) {
    const format::FileKind kind = format::identify(bytes_at(data, size));
    OutputBuffer(bytes_of(is_of_old_toolkit(kind)              ? "old"
                          : kind == format::FileKind::age_file ? "age"
                          : kind == format::FileKind::damaged  ? "damaged"
                                                               : kind_field(kind)))
        .hand_over(name);
  });
}

CPABE_EXPORT cpabe_status cpabe_js_inspect(const void* data, std::size_t size, cpabe_buffer* facts,
                                           cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    const Context& context = call.begin(GivenOptions(nullptr, {}).common());
    io::BytesSource bytes(bytes_at(data, size));
    io::Lookahead source(bytes);
    const auto found = ops::inspect_stream(context, source, "the input", nullptr);
    OutputBuffer(bytes_of(to_line(found.at(0).with_kind()))).hand_over(facts);
  });
}

// As cpabe_vault_open, for a person: a part that is missing or damaged hides no other.
CPABE_EXPORT cpabe_status cpabe_js_vault_browse(const char* name, cpabe_key* const* keys,
                                                std::size_t count, const cpabe_options* options,
                                                cpabe_vault** vault, cpabe_error** error) {
  return Call::run(error, [&](Call& call) {
    *vault = cpabe_vault::open(call, name, keys, count, options).release();
  });
}

// For 100,000 files, JSON would take most of the time. So `files` has six texts for each regular
// file, each with a NUL after it: its path, size, time in seconds, the number of its part, its
// object, and "!" if it must not go into a zip. `facts` has the parts, and the faults.
CPABE_EXPORT cpabe_status cpabe_js_vault_files(cpabe_vault* vault, cpabe_buffer* files,
                                               cpabe_buffer* facts, cpabe_error** error) {
  return Call::run(error, [&](Call& /*call*/) {
    const ops::VaultView& view = vault->view;
    Json found = {{"parts", Json::array()}, {"faults", Json::array()}, {"links", 0}};
    for (const ops::OpenedPart& part : view.parts()) {
      found["parts"].push_back(
          {{"policy", part.policy}, {"signer", part.signer ? facts_about(*part.signer) : Json()}});
    }
    for (const Error& fault : view.faults()) found["faults"].push_back(fault.message());
    OutputBuffer texts;
    std::size_t links = 0;
    view.visit(
        [&](const ops::VaultEntry& entry, const ops::OpenedPart& part) {
          if (!entry.is_file() && !entry.is_directory()) ++links;
          if (!entry.is_file()) return;
          for (const std::string& text :
               {entry.path, std::to_string(entry.size), std::to_string(entry.seconds),
                std::to_string(&part - view.parts().data()),
                format::object_file(format::object_name(entry)),
                std::string(is_unsafe_to_unpack(entry.path) ? "!" : "")}) {
            texts.write(bytes_of({text.c_str(), text.size() + 1}));
          }
        },
        [&](const std::string&, const Error& fault) {
          found["faults"].push_back(fault.message());
        });
    found["links"] = links;
    texts.hand_over(files);
    OutputBuffer(bytes_of(to_line(found))).hand_over(facts);
  });
}
