// Lines from a file or a pipe, in bounded memory, and without waiting where the caller must not.
#pragma once

#include "io/stream.hpp"

namespace cpabe::ops {

class LineReader {
 public:
  struct Line {
    SecretBytes text;  // without its newline; of a line that is too long, only the start
    std::uint64_t number = 0;
    bool is_too_long = false;
  };

  enum class Wait { never, briefly, for_ever };

  LineReader(io::Source& file, std::size_t longest) : file_(file), longest_(longest) {}

  // Nothing at the end, or if no whole line has come in that time. Blank lines are left out.
  std::optional<Line> next(Wait wait);
  bool has_ended() const { return ended_; }

 private:
  bool refill(Wait wait);
  void extend(ByteView piece);

  static constexpr std::size_t capacity = std::size_t{256} << 10;

  io::Source& file_;
  std::size_t longest_;
  io::Buffer buffer_{capacity};
  ByteView unread_;
  Line line_{{}, 1};
  bool ended_ = false;
};

}  // namespace cpabe::ops
