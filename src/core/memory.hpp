// What a user's machine remembers of authorities, so that an old public key lets nobody back in.
#pragma once

#include "base/context.hpp"
#include "core/shut_out.hpp"

namespace cpabe::ops {

// A store of named texts. One that cannot be written is still read. Any thread may call it.
class Memory {
 public:
  using Entry = std::optional<std::string>;

  // From that byte on. It is nothing if there is no such entry.
  virtual Entry read(const std::string& name, std::uint64_t from = 0) = 0;
  // It changes whenever the entry does.
  virtual std::uint64_t stamp(const std::string& name) = 0;
  // Durably, and with no other change in between. If `next` gives nothing, the entry is removed.
  // A store that cannot be written may keep the core's `next`, to repeat it over a newer entry.
  virtual void change(const std::string& name, const std::function<Entry(const Entry&)>& next) = 0;
  // It does not sync, so a crash may lose the text.
  virtual void append(const std::string& name, const std::string& text) = 0;
  virtual std::vector<std::string> names_in(const std::string& group) = 0;  // each is GROUP/NAME

  virtual bool can_remember() = 0;
  virtual void stop_remembering() = 0;  // for a dry run
  virtual std::string shown(const std::string& name) const = 0;

 protected:
  ~Memory() = default;
};

struct KnownAuthority {
  ShutOut shut_out = {};
  bool created_here = false;

  friend bool operator==(const KnownAuthority&, const KnownAuthority&) = default;
};

// Each of these works without a memory too, as on a new machine. A damaged entry is an error.
KnownAuthority recall(const Context& context, const Digest& authority);
// For a key whose signature has been verified. Returns all that is known now.
KnownAuthority remember(const Context& context, const format::PublicKey& key);
void remember_creation(const Context& context, const format::PublicKey& key);
inline void stop_remembering(const Context& context) {
  if (context.memory != nullptr) context.memory->stop_remembering();
}
std::uint64_t stamp_of(const Context& context, const Digest& authority);

// Makes a public key as strict as all that is known of its authority, with a note if it was not.
// `name` is how messages call it.
void tighten_by_memory(const Context& context, const KnownAuthority& known, format::PublicKey& key,
                       const std::string& name);

inline constexpr std::string_view authorities_group = "authorities";
std::string entry_of(const Digest& authority);

}  // namespace cpabe::ops
