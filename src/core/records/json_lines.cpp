#include "core/records/json_lines.hpp"

#include "base/base64.hpp"
#include "base/pipeline.hpp"
#include "base/text.hpp"
#include "core/inspect.hpp"
#include "core/records/line_reader.hpp"
#include "core/records/record_json.hpp"

namespace cpabe::ops {
namespace {

struct LineRecord {
  LineReader::Line line;
  RecordFields fields = {};
  SecretBytes bytes = {};
  std::optional<SecretBytes> policy = {};
};

// What differs between encrypting and decrypting. Any thread may call it.
class RecordDirection {
 public:
  // Takes the record's bytes, and any policy, from its fields.
  virtual void read(LineRecord& record) const = 0;
  // As Encryptor::encrypt_some.
  virtual std::size_t convert_some(std::span<const LineRecord> records,
                                   std::span<RecordResult> results) const = 0;
  // Appends the fields that follow the id.
  virtual void answer(const RecordResult& result, SecretBytes& out) const = 0;

 protected:
  ~RecordDirection() = default;
};

SecretBytes decode_field(const SecretBytes& text, const std::string& name, Reason reason) {
  if (auto bytes = from_base64(text_of(text))) return std::move(*bytes);
  throw Error(reason, in_quotes(name) + " is not base64",
              "use the standard alphabet, with padding and without line breaks");
}

void append_base64_field(SecretBytes& out, const std::string& name, ByteView bytes) {
  append(out, bytes_of(",\"" + name + "\":\""));
  append_base64(out, bytes);
  out.push_back('"');
}

class EncryptingLines final : public RecordDirection {
 public:
  EncryptingLines(const Context& context, Encryptor& encryptor)
      : context_(context), encryptor_(encryptor) {}

  void read(LineRecord& record) const override {
    record.fields.require_only({"text", "base64", "policy"});
    auto text = record.fields.text("text"), base64 = record.fields.text("base64");
    if (text.has_value() == base64.has_value()) {
      throw Error(Reason::invalid, "the record needs either 'text' or 'base64'",
                  "give exactly one: 'text' for UTF-8, or 'base64' for any bytes");
    }
    record.bytes = text ? std::move(*text) : decode_field(*base64, "base64", Reason::invalid);
    if (record.bytes.size() > max_record_contents) throw record_too_large(max_record_contents);
    record.policy = record.fields.text("policy");
  }

  std::size_t convert_some(std::span<const LineRecord> records,
                           std::span<RecordResult> results) const override {
    std::vector<Plaintext> plaintexts;
    for (const LineRecord& record : records) {
      plaintexts.push_back({record.bytes});
      if (record.policy) plaintexts.back().policy = text_of(*record.policy);
    }
    return encryptor_.encrypt_some(context_, plaintexts, results);
  }

  void answer(const RecordResult& result, SecretBytes& out) const override {
    append_base64_field(out, "ciphertext", result.bytes);
  }

 private:
  const Context& context_;
  Encryptor& encryptor_;
};

class DecryptingLines final : public RecordDirection {
 public:
  DecryptingLines(const Context& context, Decryptor& decryptor)
      : context_(context), decryptor_(decryptor) {}

  void read(LineRecord& record) const override {
    const auto base64 = record.fields.text("ciphertext");
    if (!base64) {
      throw Error(Reason::invalid, "the record has no 'ciphertext'",
                  "pass the lines that encrypting the records gave, without those that failed");
    }
    record.fields.require_only({"ciphertext"});
    record.bytes = decode_field(*base64, "ciphertext", Reason::damaged);
  }

  std::size_t convert_some(std::span<const LineRecord> records,
                           std::span<RecordResult> results) const override {
    std::vector<ByteView> ciphertexts;
    for (const LineRecord& record : records) ciphertexts.emplace_back(record.bytes);
    return decryptor_.decrypt_some(context_, ciphertexts, results);
  }

  void answer(const RecordResult& result, SecretBytes& out) const override {
    if (is_utf8(text_of(result.bytes))) {
      append(out, bytes_of(",\"text\":"));
      append_json_string(out, text_of(result.bytes));
    } else {
      append_base64_field(out, "base64", result.bytes);
    }
    if (result.signer) append(out, bytes_of(",\"signer\":" + to_line(facts_about(*result.signer))));
  }

 private:
  const Context& context_;
  Decryptor& decryptor_;
};

struct LineRun {
  const Context& context;
  const RecordDirection& direction;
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
    results_.assign(records_.size(), {});
    for (std::size_t i = 0; i < records_.size(); ++i) {
      results_[i].attempt([&] { read(records_[i]); });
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
  void read(LineRecord& record) const {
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
    run_.direction.read(record);
  }

  void answer_some() {
    while (answered_ < records_.size() && answers_.size() < bytes_in_group) {
      const std::size_t end =
          answered_ + run_.direction.convert_some(std::span(records_).subspan(answered_),
                                                  std::span(results_).subspan(answered_));
      for (; answered_ < end; ++answered_) answer(records_[answered_], results_[answered_]);
    }
  }

  void answer(const LineRecord& record, RecordResult& result) {
    append(answers_, bytes_of("{\"id\":"));
    append(answers_, bytes_of(record.fields.id()));
    if (const auto& error = result.error) {
      append(answers_, bytes_of(",\"error\":" + to_line(error->message()) +
                                ",\"code\":" + std::to_string(run_.out.code_of(*error)) +
                                ",\"line\":" + std::to_string(record.line.number)));
    } else {
      run_.direction.answer(result, answers_);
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
  std::vector<RecordResult> results_;
  std::size_t answered_ = 0, reported_ = 0;
  SecretBytes answers_;
};

// A pipeline ends when the input pauses. So no thread is left waiting for input if writing fails.
void convert_lines(const Context& context, const RecordDirection& direction, io::Source& in,
                   RecordListener& out) {
  const UseThreads use(context.threads);
  LineRun run{context, direction, {in, max_record_line}, out};
  while (!run.lines.has_ended()) {
    run.all_answered = true;
    run_pipeline(max_threads, [&] { return std::make_unique<LineWorker>(run); });
  }
}

}  // namespace

void encrypt_lines(const Context& context, Encryptor& encryptor, io::Source& in,
                   RecordListener& out) {
  convert_lines(context, EncryptingLines(context, encryptor), in, out);
}

void decrypt_lines(const Context& context, Decryptor& decryptor, io::Source& in,
                   RecordListener& out) {
  convert_lines(context, DecryptingLines(context, decryptor), in, out);
}

}  // namespace cpabe::ops
