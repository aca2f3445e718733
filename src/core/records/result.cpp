#include "core/records/result.hpp"

#include "base/text.hpp"
#include "core/inspect.hpp"

namespace cpabe::ops {

Context RecordResult::context_within(const Context& outer) {
  Context own = outer;
  own.on_warning = [this](const Error& warning) { warnings.push_back(warning); };
  return own;
}

SharedJson json_of(const std::optional<SignerReport>& signer) {
  return signer ? std::make_shared<std::string>(to_line(facts_about(*signer))) : nullptr;
}

void attempt_for_all(std::span<RecordResult> results, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& failure) {
    for (RecordResult& result : results) result.attempt([&] { throw Error(failure); });
  }
}

RecordResult convert_one(const Context& context, const RecordInput& record,
                         const ConvertSome& convert_some) {
  RecordResult result;
  convert_some(context, {&record, 1}, {&result, 1});
  for (const Error& warning : result.warnings) context.warn(warning);
  if (result.error) throw Error(*result.error);
  return result;
}

void RecordSink::write(ByteView more) {
  if (more.size() > limit_ - bytes_.size()) throw record_too_large(limit_);
  append(bytes_, more);
}

Error record_too_large(std::size_t limit) {
  return {Reason::record_too_large, "the contents are past the limit of " + size_in_words(limit),
          "handle large contents as a file or a stream"};
}

}  // namespace cpabe::ops
