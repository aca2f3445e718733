// The parameters of an authority, which never change. Each of its key files embeds them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "abe/scheme.hpp"
#include "base/transcript.hpp"

namespace cpabe {
class Fields;
}

namespace cpabe::format {

struct Parameters {
  const abe::Scheme* scheme = nullptr;
  const CurveInfo* curve = nullptr;
  policy::Case letter_case = policy::Case::folded;
  Bytes elements;
  std::array<std::uint8_t, 32> signing_key{};  // Ed25519
  std::string label = {};                      // how policies name it, if its scheme is joint

  const Engine& engine() const { return curve->engine(); }

  std::size_t version() const { return scheme->is_joint() ? 2 : 1; }

  Digest id() const;
  std::string fingerprint() const;  // the id in hex

  // These two check the elements in full, and throw if they fail.
  void require_sound() const { checked_material(); }
  std::unique_ptr<abe::Kem> bind() const;
  // Without that check, and so only to open files, whose writers have made it.
  std::unique_ptr<abe::Kem> bind_to_open() const;

  // As the fields "fingerprint" and "authority" of a key file.
  void add_to(nlohmann::ordered_json& document) const;
  static Parameters read(Fields& document);

 private:
  abe::Material material() const;
  abe::Material checked_material() const;
  std::unique_ptr<abe::Kem> bind(abe::Material bases) const;
};

}  // namespace cpabe::format
