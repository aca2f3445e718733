// What the process undoes when a signal ends or suspends it.
#pragma once

#include <string>

namespace cpabe::cli {

// An interrupt then removes temporary files, and gives the terminal its echo back.
void handle_interrupts();

// Shows a prompt, and while this lives the terminal does not echo. It waits until the process is in
// the foreground. After a suspension it hides typing again, and repeats the prompt.
class HiddenTyping {
 public:
  HiddenTyping(int terminal, const std::string& prompt);
  HiddenTyping(const HiddenTyping&) = delete;
  HiddenTyping& operator=(const HiddenTyping&) = delete;
  ~HiddenTyping();
};

}  // namespace cpabe::cli
