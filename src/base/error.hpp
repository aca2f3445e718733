// The one exception that reaches the user. A warning is an Error that is reported and not thrown.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "base/reason.hpp"

namespace cpabe {

// Whatever looks like part of a secret key is removed from each text, except from the values.
class Error : public std::runtime_error {
 public:
  // `cause` is one line. `advice` names a next step that suits every front end, so it mentions no
  // flag and no command; those follow from the reason.
  Error(Reason reason, const std::string& cause, const std::string& advice = {});

  Reason reason() const { return reason_; }
  const std::string& advice() const { return advice_; }
  // The file or line that the error is about, ready to print. It may be empty.
  const std::string& subject() const { return subject_; }
  // Whole lines to show between the cause and the hint.
  const std::string& detail() const { return detail_; }
  // What a front end needs to word its hint. The code that throws a reason says what they are.
  const std::vector<std::string>& values() const { return values_; }
  // The subject, if there is one, and the cause.
  std::string message() const { return (subject_.empty() ? "" : subject_ + ": ") + what(); }

  bool was_a_warning() const { return was_a_warning_; }

  // Sets the subject, unless there is one: the innermost is the most exact.
  Error about(const std::string& subject) const;
  // Puts `place` before the subject, as in "staff.csv, row 7".
  Error within(const std::string& place) const;
  Error with_detail(const std::string& lines) const;
  Error with_values(std::vector<std::string> values) const;
  // For a warning that is thrown, because the context is strict.
  Error as_error() const;

 private:
  Reason reason_;
  bool was_a_warning_ = false;
  std::string advice_, subject_, detail_;
  std::vector<std::string> values_;
};

inline ExitCode exit_code_for(const Error& error) { return exit_code_for(error.reason()); }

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
