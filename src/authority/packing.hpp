// A compact form for values, which is much faster to read than JSON. Packer and Unpacker have the
// same calls, so one template can say for both what a value consists of.
#pragma once

#include <optional>
#include <stdexcept>
#include <type_traits>

#include "base/bytes.hpp"

namespace cpabe::authority {

template <class T>
concept Whole = std::is_unsigned_v<T> || std::is_enum_v<T>;

class Packer {
 public:
  explicit Packer(std::string& out) : out_(out) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  // Text that probably occurs in `within` takes only its place there.
  void excerpt(std::string_view text, std::string_view within) {
    const std::size_t place = within.find(text);
    put(place + 1);
    place == within.npos ? put(text) : put(text.size());
  }

 private:
  // Seven bits to a byte, the lowest first.
  template <Whole T>
  void put(T value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) out_.push_back(static_cast<char>(rest | 0x80));
    out_.push_back(static_cast<char>(rest));
  }
  template <std::size_t Size>
  void put(const std::array<std::uint8_t, Size>& bytes) {
    out_ += text_of(bytes);
  }
  void put(std::string_view text) {
    put(text.size());
    out_ += text;
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const Bytes& bytes) { put(text_of(bytes)); }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  requires std::is_class_v<T>
  void put(const T& value);

  std::string& out_;
};

// Throws std::out_of_range if the bytes end too soon. A view that it gives points into its input.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  void excerpt(std::string_view& text, std::string_view within) {
    const std::size_t place = count();
    place == 0 ? get(text) : void(text = within.substr(place - 1, count()));
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw std::out_of_range("a packed value is cut short");
    const std::string_view taken(rest_.data(), size);
    rest_.remove_prefix(size);
    return taken;
  }
  std::size_t count() {
    std::size_t value = 0;
    get(value);
    return value;
  }

  template <Whole T>
  void get(T& value) {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) break;
    }
    value = static_cast<T>(bits);
  }
  template <std::size_t Size>
  void get(std::array<std::uint8_t, Size>& bytes) {
    std::ranges::copy(bytes_of(take(Size)), bytes.begin());
  }
  void get(std::string_view& text) { text = take(count()); }
  void get(std::string& text) { text = take(count()); }
  void get(Bytes& bytes) { append(bytes, bytes_of(take(count()))); }
  template <class T>
  void get(std::vector<T>& items) {
    const std::size_t size = count();
    if (size > rest_.size()) throw std::out_of_range("a packed list is cut short");
    items.resize(size);
    for (T& item : items) get(item);
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (count() != 0) get(value.emplace());
  }
  template <class T>
  requires std::is_class_v<T>
  void get(T& value);

  std::string_view rest_;
};

// A structure is packed by a specialisation of this, whose `fields(archive, value)` names all its
// fields in a structured binding. It then no longer compiles once the structure gains one.
template <class T>
struct Packing;

template <class T>
requires std::is_class_v<T>
void Packer::put(const T& value) { Packing<T>::fields(*this, value); }

template <class T>
requires std::is_class_v<T>
void Unpacker::get(T& value) { Packing<T>::fields(*this, value); }

}  // namespace cpabe::authority
