#include "abe/joint.hpp"

#include <stdexcept>

#include "abe/pairing_product.hpp"
#include "base/text.hpp"
#include "base/transcript.hpp"

namespace cpabe::abe {
namespace {

// Deriving y from a random point keeps a master key a list of group elements.
Scalars y_of(const Engine& engine, const Strip& u) {
  return Coins(engine, Transcript("joint-y").bytes(u.encode()).secret()).draw("y");
}

class ClauseKem final : public Kem {
 public:
  ClauseKem(std::unique_ptr<Kem> waters, PersonBinding binding)
      : waters_(std::move(waters)), binding_(std::move(binding)) {}

  void prepare(Labels labels, std::size_t operations) override {
    waters_->prepare(labels, operations);
  }

  // An unbound key under the same alpha would pair with anybody's.
  Material issue(Material& master, Labels labels, const Coins& coins, Choice& valid) override {
    if (master.size() != 1) throw std::logic_error("a joint key for no person");
    return waters_->issue(master, labels, coins, valid);
  }

  Material delegate(Material& parent, std::span<const std::size_t> parts, Labels labels,
                    const Coins& coins, Choice& valid) override {
    return waters_->delegate(parent, parts, labels, coins, valid);
  }

  Encapsulation encapsulate(const policy::Lsss& lsss, const Coins& coins) override {
    return waters_->encapsulate(lsss, coins);
  }

  Elements decapsulate(Material& key, Material& capsule, const Recombination& recombination,
                       Choice& valid) override {
    return waters_->decapsulate(key, capsule, recombination, valid);
  }

  Elements recover(Material& master, Material& capsule, Choice& valid) override {
    return waters_->recover(master, capsule, valid);
  }

  PersonBinding* binding() override { return &binding_; }

 private:
  std::unique_ptr<Kem> waters_;
  PersonBinding binding_;
};

}  // namespace

PersonBinding::PersonBinding(const CurveInfo& curve, Strip& b)
    : engine_(curve.engine()),
      domain_("cpabe/1/joint/" + std::string(curve.name) + "/person"),
      b_(b) {}

const Elements& PersonBinding::point_of(const std::string& person) {
  if (person.empty()) throw std::logic_error("a joint key for no person");
  if (person != last_person_) {
    last_point_ = engine_.g1().hash({&person, 1}, domain_);
    last_person_ = person;
  }
  return last_point_;
}

Material PersonBinding::master_for(Material& master, const std::string& person, Choice& valid) {
  const SourceGroup& g1 = engine_.g1();
  const Elements bound = g1.multiply(point_of(person), y_of(engine_, master[Joint::U]));
  return {{engine_, GroupName::g1, g1.add(master[Joint::alpha_P].all(valid), bound)}};
}

Elements PersonBinding::term_of_e(const Coins& coins) {
  return b_.multiply(Waters::secret_of(coins));
}

Elements PersonBinding::unbind(const Elements& z, const std::string& person, const Elements& e,
                               Choice& valid) {
  PairingProduct product(engine_);
  product.add(GroupName::g1, engine_.g1().negate(point_of(person)), e);
  return engine_.gt().add(z, product.evaluate(valid));
}

AuthorityMaterial Joint::setup(const Engine& engine, const Coins& coins) const {
  AuthorityMaterial made = waters_.setup(engine, coins);
  const Strip& u = made.master.emplace_back(engine, GroupName::g1,
                                            engine.g1().multiply_generator(coins.draw("u")));
  made.parameters.emplace_back(engine, GroupName::g2,
                               engine.g2().multiply_generator(y_of(engine, u)));
  return made;
}

std::unique_ptr<Kem> Joint::bind_for(const CurveInfo& curve, Material parameters,
                                     ByteView authority) const {
  std::string domain = hash_domain(curve, GroupName::g1) + "/" + to_hex(authority);
  return std::make_unique<ClauseKem>(waters_.bind_in(curve, parameters, std::move(domain)),
                                     PersonBinding(curve, parameters[B]));
}

Material issue_to(const std::string& person, Kem& kem, Material& master, Labels labels,
                  const Coins& coins, Choice& valid) {
  PersonBinding* const binding = kem.binding();
  if (binding == nullptr) return kem.issue(master, labels, coins, valid);
  Material bound = binding->master_for(master, person, valid);
  return kem.issue(bound, labels, coins, valid);
}

}  // namespace cpabe::abe
