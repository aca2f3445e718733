// An attribute-based scheme, as a key encapsulation mechanism (KEM) that takes its randomness as an
// argument.
//
// The schemes resist only chosen-plaintext attacks. format/stanza/transform.hpp adds the
// Fujisaki-Okamoto transform, which makes them safe to use.
#pragma once

#include <memory>
#include <string>

#include "abe/coins.hpp"
#include "abe/material.hpp"
#include "abe/recombination.hpp"
#include "engine/pairing/registry.hpp"

namespace cpabe::abe {

using Labels = std::span<const std::string>;

struct Encapsulation {
  Material capsule;
  Elements z;
};

// One capsule of a batch.
struct CapsuleOrder {
  const policy::Lsss& lsss;
  Coins coins;
};
struct CapsuleToOpen {
  Material capsule;  // as `split` has made it
  const Recombination& recombination;
};

class PersonBinding;

// A scheme under one authority's public parameters. It keeps hashes and tables from call to call,
// so each thread needs its own. `valid` is cleared if an input is malformed.
class Kem {
 public:
  virtual ~Kem() = default;

  // Precomputes the tables that are worth building for this many operations on these labels. It
  // may run while another thread decapsulates.
  virtual void prepare(Labels labels, std::size_t operations) = 0;

  virtual Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) = 0;
  // A key for `labels`, which are those of the parent's `parts`.
  virtual Material delegate(Material& parent, std::span<const std::size_t> parts, Labels labels,
                            const Coins& coins, Choice& valid) = 0;

  virtual Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) = 0;
  virtual Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                               Choice& valid) = 0;
  // Decapsulates with the master key, which needs only the capsule's first element.
  virtual Elements recover(Material& master, Material& capsule, Choice& valid) = 0;

  // The same for one or more unrelated capsules, which can then share SIMD passes and inversions.
  // Each strip of the result holds those of all the capsules, in order, and so does its Z.
  virtual Encapsulation encapsulate_each(std::span<const CapsuleOrder> orders);
  virtual Elements decapsulate_each(Material& key, std::span<CapsuleToOpen> capsules,
                                    std::span<Choice> valid);
  virtual Elements recover_each(Material& master, std::span<Material> capsules,
                                std::span<Choice> valid);

  // Only the first element and the Z of the capsule that each of these coins give. It is for a
  // scheme that `opens_without_encrypting`.
  virtual Encapsulation encapsulate_without_rows(std::span<const Coins> all);

  // Null unless the scheme is joint.
  virtual PersonBinding* binding() { return nullptr; }
};

struct AuthorityMaterial {
  Material parameters, master;
};

class Scheme {
 public:
  virtual std::string_view name() const = 0;

  // In an identity-based scheme a capsule has one row, each part of a key is a whole attribute, and
  // keys cannot be delegated.
  virtual bool is_identity_based() const { return false; }

  // In a joint scheme an authority has a label, a key is bound to a person, and one stanza may need
  // keys of several authorities.
  virtual bool is_joint() const { return false; }

  // Whether a right Z and a right first element show that the rows which gave that Z are sound, so
  // that a reader need not make the rows again. docs/security.md has the argument.
  virtual bool opens_without_encrypting() const { return false; }

  // A scheme with the same keys, in which every row has a random scalar of its own.
  virtual const Scheme& with_independent_rows() const { return *this; }

  // The label of each part of a key with these credentials.
  std::vector<std::string> labels_of(const policy::Credentials& credentials) const;

  // The number of pairings to decrypt under an AND of distinct attributes, and how many of those
  // have a point of the key as their G2 argument.
  struct Pairings {
    std::size_t all, fixed;
  };
  virtual Pairings pairings_for(std::size_t rows) const = 0;

  virtual Shape parameters_shape() const = 0;
  virtual Shape master_shape() const = 0;
  virtual Shape key_shape(std::size_t parts) const = 0;
  virtual Shape capsule_shape(const policy::Lsss& lsss) const = 0;

  virtual AuthorityMaterial setup(const Engine& engine, const Coins& coins) const = 0;
  // Whatever is encrypted or issued is safe only if the parameters pass has_only_generators.
  virtual std::unique_ptr<Kem> bind(const CurveInfo& curve, Material parameters) const = 0;
  // The same, for the authority that has this id. Only a joint scheme hashes it.
  virtual std::unique_ptr<Kem> bind_for(const CurveInfo& curve, Material parameters,
                                        ByteView /*authority*/) const {
    return bind(curve, std::move(parameters));
  }

 protected:
  ~Scheme() = default;

  // RFC 9380's domain tag, for the format version, this scheme, the curve and the group.
  std::string hash_domain(const CurveInfo& curve, GroupName group) const;
};

// The default comes first.
std::span<const Scheme* const> all_schemes();
const Scheme* find_scheme(std::string_view name);

}  // namespace cpabe::abe
