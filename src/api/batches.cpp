#include "api/batches.hpp"

#include <utility>

namespace cpabe::api {

std::optional<std::string_view> context_at(const cpabe_bytes* context) {
  if (context == nullptr || (context->data == nullptr && context->size == 0)) return std::nullopt;
  return text_of(bytes_at(context->data, context->size));
}

void hand_over_signer(const ops::SharedJson& signer, cpabe_buffer* facts) {
  if (signer) OutputBuffer(bytes_of(R"({"signer":)" + *signer + "}")).hand_over(facts);
}

cpabe_status Batch::run(Kind kind, cpabe_record* records, const cpabe_bytes* contexts,
                        std::size_t count, const std::function<void(Call&, Batch&)>& work) {
  if (records == nullptr && count != 0) return CPABE_INVALID;
  Batch batch(kind, {records, count}, contexts);
  for (cpabe_record& record : batch.records_) {
    record.output = record.facts = {};
    record.error = nullptr;
  }
  cpabe_error* of_all = nullptr;
  Call::run(&of_all, [&](Call& call) { work(call, batch); });

  if (const OwnedError failure{of_all}) {
    cpabe_records_clear(records, count);
    for (cpabe_record& record : batch.records_) record.error = copy_of(*failure).release();
    return failure->status;
  }
  for (const cpabe_record& record : batch.records_) {
    if (record.error != nullptr) return record.error->status;
  }
  return CPABE_OK;
}

ops::RecordInput Batch::input_at(std::size_t place) const {
  const cpabe_record& record = records_[place];
  return {bytes_at(record.data, record.size),
          kind_ == Kind::decrypting ? std::nullopt : optional_text(record.policy),
          context_at(contexts_ != nullptr ? &contexts_[place] : nullptr)};
}

void Batch::hand_over(ops::RecordResult& result, cpabe_record& record) const {
  if (result.error) {
    record.error = error_from(*result.error).release();
    return;
  }
  OutputBuffer(result.bytes).hand_over(&record.output);
  result.bytes = SecretBytes();
  hand_over_signer(result.signer, &record.facts);
  if (kind_ != Kind::rewrapping) return;
  OutputBuffer(bytes_of(result.is_changed ? R"({"changed":true})" : R"({"changed":false})"))
      .hand_over(&record.facts);
}

void Batch::convert(const Context& context, double microseconds,
                    const ops::ConvertSome& convert_some) {
  const UseThreads use(context.threads);
  for_each_slice(records_.size(), microseconds, [&](std::size_t start, std::size_t size) {
    std::vector<ops::RecordInput> inputs(size);
    std::vector<ops::RecordResult> results(size);
    for (std::size_t i = 0; i < size; ++i) {
      results[i].attempt([&] { inputs[i] = input_at(start + i); });
    }
    for (std::size_t done = 0; done < size;) {
      const std::size_t end = done + convert_some(context, std::span(inputs).subspan(done),
                                                  std::span(results).subspan(done));
      for (; done < end; ++done) {
        for (const Error& warning : results[done].warnings) {
          context.warn(warning.within("record " + std::to_string(start + done)));
        }
        hand_over(results[done], records_[start + done]);
      }
    }
  });
}

}  // namespace cpabe::api

void cpabe_records_clear(cpabe_record* records, std::size_t count) {
  for (cpabe_record& record : std::span(records, records != nullptr ? count : 0)) {
    cpabe_buffer_free(&record.output);
    cpabe_buffer_free(&record.facts);
    cpabe_error_free(std::exchange(record.error, nullptr));
  }
}

cpabe_status cpabe_records_join(const cpabe_record* records, std::size_t count,
                                cpabe_buffer* outputs, cpabe_error** error) {
  using namespace cpabe::api;
  clear_output(outputs);
  return Call::run(error, [&](Call& /*call*/) {
    required(outputs, "outputs");
    const std::span all(count != 0 ? &required(records, "records") : nullptr, count);
    std::size_t size = 0;
    for (const cpabe_record& record : all) size += record.output.size;
    OutputBuffer joined(size);
    for (const cpabe_record& record : all) joined.write({record.output.data, record.output.size});
    joined.hand_over(outputs);
  });
}
