#include "core/records/json_lines.hpp"

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/pipeline.hpp"
#include "base/reason_names.hpp"
#include "base/text.hpp"
#include "core/records/line_reader.hpp"
#include "core/records/record_json.hpp"

namespace cpabe::ops {
namespace {

struct LineRecord {
  LineReader::Line line;
  RecordFields fields = {};
  SecretBytes bytes = {};
  std::optional<SecretBytes> policy = {}, context = {};
};

// What differs between encrypting, decrypting and rewrapping. Any thread may call these.
struct RecordDirection {
  // Checks the record's fields, and returns the bytes that they hold.
  SecretBytes (*read)(const RecordFields& fields);
  ConvertSome convert_some;
  // Appends the fields that follow the id.
  void (*answer)(const RecordResult& result, const LineOptions& options, SecretBytes& out);
};

SecretBytes decode_field(const SecretBytes& text, const std::string& name, Reason reason) {
  if (auto bytes = from_base64(text_of(text))) return std::move(*bytes);
  throw Error(reason, in_quotes(name) + " is not base64",
              "use the standard alphabet, with padding and without line breaks");
}

// `start` is the field up to its value.
void append_base64_field(SecretBytes& out, std::string_view start, ByteView bytes) {
  append(out, bytes_of(start));
  append_base64(out, bytes);
  out.push_back('"');
}

SecretBytes read_plaintext(const RecordFields& fields) {
  fields.require_only({"text", "base64", "policy", "context"});
  auto text = fields.text("text"), base64 = fields.text("base64");
  if (text.has_value() == base64.has_value()) {
    throw Error(Reason::invalid, "the record needs either 'text' or 'base64'",
                "give exactly one: 'text' for UTF-8, or 'base64' for any bytes");
  }
  SecretBytes bytes = text ? std::move(*text) : decode_field(*base64, "base64", Reason::invalid);
  if (bytes.size() > max_record_contents) throw record_too_large(max_record_contents);
  return bytes;
}

SecretBytes ciphertext_in(const RecordFields& fields,
                          std::initializer_list<std::string_view> names) {
  const auto base64 = fields.text("ciphertext");
  if (!base64) {
    throw Error(Reason::invalid, "the record has no 'ciphertext'",
                "pass the lines that encrypting the records gave, without those that failed");
  }
  fields.require_only(names);
  return decode_field(*base64, "ciphertext", Reason::damaged);
}

// Both take "changed", so that the answers of rewrapping can be used as they are.
SecretBytes read_to_decrypt(const RecordFields& fields) {
  return ciphertext_in(fields, {"ciphertext", "context", "changed"});
}

SecretBytes read_to_rewrap(const RecordFields& fields) {
  return ciphertext_in(fields, {"ciphertext", "policy", "context", "changed"});
}

void answer_encrypted(const RecordResult& result, const LineOptions& /*options*/,
                      SecretBytes& out) {
  append_base64_field(out, R"(,"ciphertext":")", result.bytes);
}

void answer_decrypted(const RecordResult& result, const LineOptions& options, SecretBytes& out) {
  if (!options.never_text && is_utf8(text_of(result.bytes))) {
    append(out, bytes_of(R"(,"text":)"));
    append_json_string(out, text_of(result.bytes));
  } else {
    append_base64_field(out, R"(,"base64":")", result.bytes);
  }
  if (result.signer) append(out, bytes_of(R"(,"signer":)" + *result.signer));
}

void answer_rewrapped(const RecordResult& result, const LineOptions& options, SecretBytes& out) {
  answer_encrypted(result, options, out);
  append(out, bytes_of(result.is_changed ? R"(,"changed":true)" : R"(,"changed":false)"));
}

struct LineRun {
  const Context& context;
  const RecordDirection& direction;
  const LineOptions& options;
  LineReader lines;
  RecordListener& out;
  bool all_answered = true;  // so that the next worker may wait for input
};

class LineWorker final : public Worker {
 public:
  explicit LineWorker(LineRun& run) : run_(run) {}

  bool take() override {
    using Wait = LineReader::Wait;
    records_.clear();
    Wait wait = std::exchange(run_.all_answered, false) ? Wait::for_ever : Wait::briefly;
    std::size_t bytes = 0;
    while (records_.size() < records_in_group && bytes < bytes_in_group) {
      auto line = run_.lines.next(std::exchange(wait, Wait::never));
      if (!line) break;
      bytes += line->text.size();
      records_.push_back({std::move(*line)});
    }
    // A program that sends one line at a time is waiting for its answer, and needs no more threads.
    return records_.size() > 1 || bytes >= bytes_in_group;
  }

  void work() override {
    inputs_.assign(records_.size(), {});
    results_.assign(records_.size(), {});
    for (std::size_t i = 0; i < records_.size(); ++i) {
      results_[i].attempt([&] { inputs_[i] = read(records_[i]); });
    }
    answered_ = reported_ = 0;
    answer_some();
  }

  // Answers can be far larger than their lines, so the rest are made only as the first are written.
  void deliver() override {
    for (; !answers_.empty(); answer_some()) {
      for (; reported_ < answered_; ++reported_) report(records_[reported_], results_[reported_]);
      run_.out.write(answers_);
      answers_.clear();
    }
  }

 private:
  RecordInput read(LineRecord& record) const {
    try {
      record.fields.read(text_of(record.line.text));
    } catch (const Error&) {
      if (!record.line.is_too_long) throw;
    }
    if (record.line.is_too_long) {
      throw Error(Reason::invalid,
                  "the line is past the limit of " + size_in_words(max_record_line),
                  "handle large contents as a file or a stream");
    }
    record.bytes = run_.direction.read(record.fields);
    record.policy = record.fields.text("policy");
    record.context = record.fields.text("context");
    RecordInput input{record.bytes, {}, run_.options.context};
    if (record.policy) input.policy = text_of(*record.policy);
    if (!record.context) return input;
    // Lines may come from anywhere, and must not choose another context than the caller has.
    if (input.context && input.context != text_of(*record.context)) {
      throw Error(Reason::invalid, "the record's context is not the one that is given for all",
                  "give a context either for all records or for each");
    }
    input.context = text_of(*record.context);
    return input;
  }

  void answer_some() {
    while (answered_ < records_.size() && answers_.size() < bytes_in_group) {
      const std::size_t end = answered_ + run_.direction.convert_some(
                                              run_.context, std::span(inputs_).subspan(answered_),
                                              std::span(results_).subspan(answered_));
      for (; answered_ < end; ++answered_) answer(records_[answered_], results_[answered_]);
    }
  }

  void answer(const LineRecord& record, RecordResult& result) {
    append(answers_, bytes_of("{\"id\":"));
    append(answers_, bytes_of(record.fields.id()));
    if (const auto& error = result.error) {
      append(answers_, bytes_of(",\"error\":" + to_line(error->message()) +
                                ",\"code\":" + std::to_string(exit_code_for(*error)) +
                                ",\"reason\":" + to_line(public_name_of(error->reason())) +
                                ",\"line\":" + std::to_string(record.line.number)));
    } else {
      run_.direction.answer(result, run_.options, answers_);
    }
    append(answers_, bytes_of("}\n"));
    result.bytes = SecretBytes();
  }

  void report(const LineRecord& record, const RecordResult& result) const {
    const auto placed = [&](const Error& error) {
      return error.within("line " + std::to_string(record.line.number));
    };
    for (const Error& warning : result.warnings) run_.context.warn(placed(warning));
    if (result.error) run_.out.failed(placed(*result.error));
  }

  LineRun& run_;
  std::vector<LineRecord> records_;
  std::vector<RecordInput> inputs_;
  std::vector<RecordResult> results_;
  std::size_t answered_ = 0, reported_ = 0;
  SecretBytes answers_;
};

// A pipeline ends when the input pauses. So no thread is left waiting for input if writing fails.
void convert_lines(const Context& context, const RecordDirection& direction,
                   const LineOptions& options, io::Source& in, RecordListener& out) {
  const UseThreads use(context.threads);
  LineRun run{context, direction, options, {in, max_record_line}, out};
  while (!run.lines.has_ended()) {
    run.all_answered = true;
    run_pipeline(max_threads, [&] { return std::make_unique<LineWorker>(run); });
  }
}

}  // namespace

void encrypt_lines(const Context& context, Encryptor& encryptor, const LineOptions& options,
                   io::Source& in, RecordListener& out) {
  const auto encrypt = std::bind_front(&Encryptor::encrypt_some, &encryptor);
  convert_lines(context, {read_plaintext, encrypt, answer_encrypted}, options, in, out);
}

void decrypt_lines(const Context& context, Decryptor& decryptor, const LineOptions& options,
                   io::Source& in, RecordListener& out) {
  const auto decrypt = std::bind_front(&Decryptor::decrypt_some, &decryptor);
  convert_lines(context, {read_to_decrypt, decrypt, answer_decrypted}, options, in, out);
}

void rewrap_lines(const Context& context, const Rewrapper& rewrapper, const LineOptions& options,
                  io::Source& in, RecordListener& out) {
  const auto rewrap = std::bind_front(&Rewrapper::rewrap_some, &rewrapper);
  convert_lines(context, {read_to_rewrap, rewrap, answer_rewrapped}, options, in, out);
}

}  // namespace cpabe::ops
