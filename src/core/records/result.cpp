#include "core/records/result.hpp"

#include "base/text.hpp"

namespace cpabe::ops {

Context RecordResult::context_within(const Context& outer) {
  Context own = outer;
  own.on_warning = [this](const Error& warning) { warnings.push_back(warning); };
  return own;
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
