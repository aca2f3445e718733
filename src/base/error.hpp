// The one exception that reaches the user.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace cpabe {

// The values are the exit codes.
enum class Failure { system = 1, usage = 2, denied = 3, damaged = 4 };

class Error : public std::runtime_error {
 public:
  // `cause` is one line. `hint` names the next step.
  Error(Failure failure, const std::string& cause, std::string hint = {})
      : std::runtime_error(cause), failure_(failure), hint_(std::move(hint)) {}

  Failure failure() const { return failure_; }
  const std::string& hint() const { return hint_; }
  // The file or row that the error is about, ready to print. It may be empty.
  const std::string& subject() const { return subject_; }
  // Whole lines to show between the cause and the hint.
  const std::string& detail() const { return detail_; }

  // The innermost subject is the most exact, so it stays.
  Error about(const std::string& subject) const {
    Error copy = *this;
    if (copy.subject_.empty()) copy.subject_ = subject;
    return copy;
  }

  Error with_detail(std::string lines) const {
    Error copy = *this;
    copy.detail_ = std::move(lines);
    return copy;
  }

 private:
  Failure failure_;
  std::string hint_, subject_, detail_;
};

// Runs `work`, and names `subject` in any error of its that has none.
template <class Work>
auto concerning(const std::string& subject, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.about(subject);
  }
}

}  // namespace cpabe
