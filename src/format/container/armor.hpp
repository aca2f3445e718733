// A ciphertext as text: base64 between two marker lines.
#pragma once

#include "io/stream.hpp"

namespace cpabe::format {

inline constexpr std::string_view armor_begin = "-----BEGIN CPABE ENCRYPTED FILE-----";
inline constexpr std::string_view armor_end = "-----END CPABE ENCRYPTED FILE-----";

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

// For salvage. Decay overwrites characters in place, line ends too, and a reader that went by white
// space would lose its alignment. Where the armor still has the writer's layout, this goes by
// position instead, and passes on a digit for whatever stands in a digit's place.
class ArmorMender final : public io::Source {
 public:
  explicit ArmorMender(io::Lookahead& in);

  std::size_t read_some(MutableBytes out) override;

 private:
  io::Lookahead& in_;
  std::size_t pitch_ = 0;  // from one line to the next; zero where there is nothing to go by
  std::string mended_;
};

}  // namespace cpabe::format
