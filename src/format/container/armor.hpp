// A ciphertext as text: base64 between two marker lines.
#pragma once

#include "base/error.hpp"
#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::string_view armor_begin = "-----BEGIN CPABE ENCRYPTED FILE-----";
inline constexpr std::string_view armor_end = "-----END CPABE ENCRYPTED FILE-----";
inline constexpr std::size_t bytes_per_line = 48, digits_per_line = 64;

// Armor is ASCII, so the zeros of a wider encoding can be dropped like white space.
inline bool is_filler(char c) { return c == '\0' || c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr bool is_base64_digit(char c) {
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '/' && c <= '9') || c == '+';
}

// The error for armor inside other text, such as an e-mail. It tells how to cut the armor out.
Error text_around_armor(Reason reason, const std::string& cause);
// Throws if the text has the marker with which Git begins a conflict.
void refuse_merge_conflict(std::string_view text, Reason reason);

class ArmorWriter final : public io::Sink {
 public:
  explicit ArmorWriter(io::Sink& out);

  void write(ByteView bytes) override;
  void finish();

 private:
  void write_lines(bool all);

  io::Sink& out_;
  Bytes pending_;
  SecretBytes text_;
};

// Takes any white space and line length, a BOM, and UTF-16 or UTF-32.
class ArmorReader final : public io::Source {
 public:
  explicit ArmorReader(io::Source& in) : in_(in) {}

  // From now on a wrong character or a missing end is left for the chunks' tags to find.
  void tolerate_damage() { tolerant_ = true; }

  std::size_t read_some(MutableBytes out) override;
  bool is_silent_for(int milliseconds) override;

 private:
  enum class Stage { before, begin_line, body, end_line, after };

  void refill();
  void accept(char c);
  void match(char c, std::string_view line, Stage next);
  void decode(std::size_t characters);

  io::Source& in_;
  Stage stage_ = Stage::before;
  std::size_t matched_ = 0;
  bool tolerant_ = false, ended_ = false;
  std::string digits_;
  SecretBytes decoded_;
  std::size_t start_ = 0;
};

}  // namespace cpabe::format
