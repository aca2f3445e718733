// Reading a ledger's file: its blocks are parsed on several threads, and taken in order.
#include "authority/ledger_replay.hpp"
#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "format/stored_values.hpp"

namespace cpabe::authority {

class Ledger::BlockReader final : public Worker {
 public:
  BlockReader(Ledger& ledger, LedgerFile::Reader& reader, Checkpoint* checkpoint, Events& events)
      : ledger_(ledger), reader_(reader), checkpoint_(checkpoint), events_(events) {}

  bool take() override {
    const bool is_full = reader_.next(block_);
    uses_checkpoint_ = is_full && checkpoint_ != nullptr;  // the last block is yet to grow
    return is_full;
  }

  void work() override {
    if (uses_checkpoint_) digest_ = Checkpoint::digest_of(block_.text);
    was_found_ = uses_checkpoint_ && checkpoint_->find(digest_, packed_);
    parse_lines(block_.lines, was_found_ ? packed_ : std::string_view(), parsed_);
    if (uses_checkpoint_ && !was_found_) packed_ = pack_lines(block_.lines, parsed_);
  }

  void deliver() override {
    for (const ParsedLine& line : parsed_) ledger_.graph_.prefetch(line.entry);
    for (std::size_t i = 0; i < parsed_.size(); ++i) {
      ledger_.take_line(parsed_[i], block_.lines[i].number, events_);
    }
    if (!uses_checkpoint_) return;
    was_found_ ? checkpoint_->keep(digest_)
               : checkpoint_->add(digest_, block_.text.size(), packed_);
  }

 private:
  Ledger& ledger_;
  LedgerFile::Reader& reader_;
  Checkpoint* checkpoint_;
  Events& events_;

  LedgerFile::Block block_;
  bool uses_checkpoint_ = false, was_found_ = false;
  Digest digest_{};
  std::string packed_;
  std::vector<ParsedLine> parsed_;
};

Ledger Ledger::read(io::Source& file, const std::string& path, const Evidence& evidence,
                    Checkpoint* checkpoint) {
  Ledger ledger(path, evidence.parameters);
  ledger.as_of_ = evidence.as_of;
  Events events = ledger.read_events(file, checkpoint);
  ledger.graph_.verify(ledger.authority_, ledger.verifying_key_);
  if (evidence.published != nullptr && evidence.published->ledger) {
    ledger.graph_.expect(evidence.published->ledger->heads);
  }
  Replay(ledger, {.published = evidence.published, .believes_all = evidence.as_of.has_value()})
      .run(std::move(events));
  return ledger;
}

Ledger Ledger::read_unverified(const std::string& path) {
  io::InputFile file(path);
  return read_unverified(file, path);
}

Ledger Ledger::read_unverified(io::Source& file, const std::string& path) {
  Ledger ledger(path);
  Events events = ledger.read_events(file);
  Replay(ledger, {.believes_all = true}).run(std::move(events));
  return ledger;
}

std::string Ledger::fingerprint_in(const std::string& path) {
  io::InputFile file(path);
  Ledger ledger(path);
  Events events;
  concerning(io::InputFile::shown(path), [&] {
    LedgerFile::Reader reader(ledger.file_, file);
    BlockReader blocks(ledger, reader, nullptr, events);
    for (bool has_more = true; has_more && ledger.version_ == 0;) {
      has_more = blocks.take();
      blocks.work();
      blocks.deliver();
    }
  });
  return ledger.fingerprint_;
}

Ledger::Events Ledger::read_events(io::Source& file, Checkpoint* checkpoint) {
  if (checkpoint != nullptr && !checkpoint->is_worthwhile()) checkpoint = nullptr;
  Events events;
  concerning(io::InputFile::shown(file_.path()), [&] {
    LedgerFile::Reader reader(file_, file);
    run_pipeline(max_threads,
                 [&] { return std::make_unique<BlockReader>(*this, reader, checkpoint, events); });
  });
  return events;
}

void Ledger::read_heading(const Json& line) {
  Fields fields(line, "the line");
  version_ = std::max(version_, format::check_preamble(fields, format::FileKind::ledger));
  Digest id;
  fields.hex("fingerprint", id);
  if (fingerprint_.empty()) fingerprint_ = to_hex(id);
  if (to_hex(id) != fingerprint_) throw malformed("it is another authority's ledger");
  fields.optional("ext");
  fields.finish();
}

void Ledger::take_line(ParsedLine& line, std::size_t number, Events& events) try {
  if (const auto* const fault = std::get_if<Error>(&line.says)) throw Error(*fault);
  if (const auto* const heading = std::get_if<ParsedLine::Heading>(&line.says))
    return read_heading(heading->fields);
  const std::optional<Line> added = graph_.add(std::move(line.entry), number);
  if (!added) return;
  if (auto* const key = std::get_if<LedgerKey>(&line.says)) {
    if (as_of_ && key->issued > *as_of_) return;
    keys_.push_back(std::move(*key));
    events.emplace_back(*added, nullptr);
  } else if (auto& other = std::get<ParsedLine::Event>(line.says);
             !as_of_ || date_of(*other) <= as_of_) {
    events.emplace_back(*added, std::move(other));
  }
} catch (const Error& error) {
  throw file_.fault_in_line(error, number);
}

void Ledger::visit_unsigned_lines(
    const std::function<void(std::size_t, std::string_view)>& visit) const {
  const std::vector<Line> lines = graph_.unsigned_lines();
  if (lines.empty()) return;
  std::vector<std::string> texts;
  io::InputFile source(file_.path());
  concerning(io::InputFile::shown(file_.path()), [&] {
    LedgerFile again(file_.path());
    LedgerFile::Reader reader(again, source);
    LedgerFile::Block block;
    for (bool has_more = true; has_more;) {
      has_more = reader.next(block);
      for (const LedgerFile::Line& line : block.lines) {
        if (texts.size() < lines.size() && graph_.has_text(lines[texts.size()], line.text)) {
          texts.emplace_back(line.text);
        }
      }
    }
    if (texts.size() != lines.size())
      throw Error(Reason::changed_meanwhile, "has changed since it was read");
  });
  for (std::size_t i = 0; i < lines.size(); ++i) visit(graph_.number_of(lines[i]), texts[i]);
}

}  // namespace cpabe::authority
