#include "base/error.hpp"

#include <utility>

#include "base/secret_text.hpp"

namespace cpabe {

Error::Error(Reason reason, const std::string& cause, const std::string& advice)
    : std::runtime_error(without_secrets(cause)),
      reason_(reason),
      advice_(without_secrets(advice)) {}

Error Error::about(const std::string& subject) const {
  Error copy = *this;
  if (copy.subject_.empty()) copy.subject_ = name_without_secrets(subject);
  return copy;
}

Error Error::within(const std::string& place) const {
  if (subject_.empty() || subject_ == place) return about(place);
  Error copy = *this;
  copy.subject_ = name_without_secrets(place) + ", " + subject_;
  return copy;
}

Error Error::with_detail(const std::string& lines) const {
  Error copy = *this;
  copy.detail_ = without_secrets(lines);
  return copy;
}

Error Error::with_values(std::vector<std::string> values) const {
  Error copy = *this;
  copy.values_ = std::move(values);
  return copy;
}

Error Error::as_error() const {
  Error copy = *this;
  copy.was_a_warning_ = true;
  return copy;
}

}  // namespace cpabe
