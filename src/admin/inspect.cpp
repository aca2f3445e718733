#include "admin/inspect.hpp"

#include "authority/ledger.hpp"
#include "files/io/input_file.hpp"
#include "files/keys/requests.hpp"
#include "format/stored_values.hpp"

namespace cpabe::ops {
namespace {

Json about(const authority::Ledger& ledger) {
  return {{"fingerprint", ledger.fingerprint()},
          {"keys", ledger.keys().size()},
          {"signing_keys", ledger.signers().all().size()},
          {"highest_serial", std::to_string(ledger.highest_serial())},
          {"revision", std::to_string(ledger.state().revision)},
          {"revoked", format::to_json(ledger.state().revoked)},
          {"duplicates", format::to_json(ledger.duplicate_serials())}};
}

}  // namespace

std::vector<Inspection> inspect(const Context& context, const std::string& path,
                                const AskPassphrase& ask) {
  if (is_request_text(path)) return {inspect_request(path)};
  io::InputFile file(path);
  return inspect(context, file, path, ask);
}

std::vector<Inspection> inspect(const Context& context, io::Source& file, const std::string& path,
                                const AskPassphrase& ask) {
  io::Lookahead source(file);
  std::vector<Inspection> found = inspect_stream(context, source, io::InputFile::shown(path), ask);
  if (found.at(0).kind != format::FileKind::ledger) return found;
  const UseThreads use(context.threads);
  const auto ledger = authority::Ledger::read_unverified(source, path);
  return {{found[0].kind, about(ledger), ledger.version()}};
}

}  // namespace cpabe::ops
