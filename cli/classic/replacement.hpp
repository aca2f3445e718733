// cpabe-enc and cpabe-dec put an output in their input's place. The input goes only once the output
// has been synced, read back and found right.
#pragma once

#include "cli/classic/habits.hpp"
#include "io/output_file.hpp"

namespace cpabe::cli {

class Replacement : public ClassicCommand {
 protected:
  void declare_own(Options& options) override;

  void replace(const std::string& input, const std::string& default_output, bool secret);

  // Each also gives the plaintext to `plain`: as it is converted, and as the output holds it.
  virtual void convert(io::Source& in, io::Sink& out, io::Sink& plain) = 0;
  virtual void read_back(io::Source& output, io::Sink& plain) = 0;

 private:
  MaybeString output_;
  bool keep_ = false;
};

}  // namespace cpabe::cli
