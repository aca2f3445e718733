// For salvage: keeps damaged armor in step.
#pragma once

#include "io/stream.hpp"

namespace cpabe::format {

// Whether a file begins with the BEGIN line of armor, but for at most one character.
bool begins_nearly_as_armor(ByteView start);

// Damage on a disk overwrites characters in place, line ends too, and a reader that went by white
// space would lose its alignment. Where the armor has the writer's layout, this passes on a digit
// for whatever stands in a digit's place in an overwritten line. It passes on all other lines as
// they are.
class ArmorMender final : public io::Source {
 public:
  // White space in a digit's place is damage only if `suspicious`: the start is known to be bad.
  ArmorMender(io::Lookahead& in, bool suspicious);

  std::size_t read_some(MutableBytes out) override;

 private:
  void pass_line();
  bool pass_inserted_zeros();
  bool is_overwritten(std::string_view ahead) const;

  io::Lookahead& in_;
  bool suspicious_, in_zeros_ = false;
  std::size_t pitch_ = 0;  // from one line to the next; zero where there is nothing to go by
  std::string mended_;
};

}  // namespace cpabe::format
