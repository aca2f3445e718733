// A position in a policy's text, the words and signs that can be read there, and errors that point
// to it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace cpabe::policy {

// A bare word, a date in words, or a quotation.
struct Atom {
  std::string text;
  std::size_t start;
  bool quoted;
};

// What may continue a bare word depends on where it stands.
enum class Place { name, value, range };

enum class Comments { allowed, none };

struct Comment {
  std::size_t start;
  std::string_view text;  // after the '#'
  bool trailing;          // whether policy text stands before it on its line
  bool is_on_the_only_line;
};

class Scanner {
 public:
  Scanner(std::string_view text, Comments comments)
      : text_(text), has_comments_(comments == Comments::allowed) {
    skip_space();
  }

  std::size_t position() const { return at_; }
  bool at_end() const { return at_ == text_.size(); }

  // Those that have been passed, from the first word of the policy on.
  const std::vector<Comment>& comments() const { return comments_; }

  // Each `take` moves past the thing and the space after it, if it is next.
  bool take(std::string_view sign);
  bool take_keyword(std::string_view keyword);
  std::optional<Atom> take_atom(Place place);
  std::optional<Atom> take_label();  // a bare word and `::`

  bool follows(const Atom& atom, char sign) const {
    return text_.substr(0, atom.start).ends_with(sign);
  }

  // The text between two atoms, trimmed.
  std::string_view between(const Atom& bare, const Atom& later) const;
  // The same with both atoms, as it was written.
  std::string_view spanning(const Atom& first, const Atom& last) const {
    return text_.substr(first.start, last.start + last.text.size() - first.start);
  }

  // The next word or character, for a message. Throws if that is a forbidden one.
  std::string describe_next() const;

  // The error, with the line and a caret under `position`.
  Error pointing_at(std::size_t position, const Error& error) const;
  Error error_at(std::size_t position, const std::string& cause, const std::string& hint) const;

  // Runs `read`, and points any error of its at the atom.
  template <class Read>
  auto reading(const Atom& atom, Read read) const {
    try {
      return read();
    } catch (const Error& error) {
      throw pointing_at(atom.start, error);
    }
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  std::size_t word_length(Place place) const;
  std::size_t forced_text_length() const;
  void skip(std::size_t count);
  void skip_space();

  std::string_view text_;
  bool has_comments_;
  std::size_t at_ = 0;
  std::vector<Comment> comments_;
};

}  // namespace cpabe::policy
