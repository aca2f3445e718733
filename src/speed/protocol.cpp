#include "speed/protocol.hpp"

#include "abe/joint.hpp"

namespace cpabe::speed {
namespace {

class SchemeProtocol final : public Protocol {
 public:
  SchemeProtocol(const CurveInfo& curve, const abe::Scheme& scheme, const policy::Node& policy,
                 std::vector<std::string> labels, bool prepared)
      : curve_(curve),
        scheme_(scheme),
        coins_(abe::Coins::fresh(curve.engine())),
        authority_(scheme.setup(curve.engine(), coins_)),
        lsss_(policy),
        labels_(std::move(labels)) {
    constexpr std::size_t endless = 1'000'000;  // uses, which repay any table
    if (prepared) {
      kept_ = kem();
      kept_->prepare(lsss_.labels(), endless);
    }
    key_ = issued();
    made_ = encapsulation();
  }

  void setup() override { scheme_.setup(curve_.engine(), coins_); }
  void keygen() override { issued(); }
  void encrypt() override { encapsulation(); }
  const Elements& encapsulated() const override { return made_.z; }

  Elements decrypt() override {
    abe::Material fresh_key = kept_ ? abe::Material() : key_;
    const auto own = kem();
    Elements z =
        own->decapsulate(kept_ ? key_ : fresh_key, made_.capsule,
                         abe::Recombination::find(curve_.engine(), lsss_, labels_).value(), valid_);
    return own->binding() != nullptr ? own->binding()->unbind(z, person_, e_, valid_) : z;
  }

 private:
  abe::Material issued() {
    return issue_to(person_, *kem(), authority_.master, labels_, coins_, valid_);
  }

  abe::Encapsulation encapsulation() {
    const auto own = kem();
    if (own->binding() != nullptr) e_ = own->binding()->term_of_e(coins_);
    return own->encapsulate(lsss_, coins_);
  }

  std::shared_ptr<abe::Kem> kem() const {
    return kept_ ? kept_ : scheme_.bind(curve_, authority_.parameters);
  }

  const CurveInfo& curve_;
  const abe::Scheme& scheme_;
  abe::Coins coins_;
  abe::AuthorityMaterial authority_;
  policy::Lsss lsss_;
  std::vector<std::string> labels_;
  std::shared_ptr<abe::Kem> kept_;
  abe::Material key_;
  abe::Encapsulation made_;
  std::string person_ = "person";  // these two are for a joint scheme
  Elements e_;
  Choice valid_ = Choice::yes();
};

}  // namespace

std::unique_ptr<Protocol> protocol_of(const CurveInfo& curve, const abe::Scheme& scheme,
                                      const policy::Node& policy, std::vector<std::string> labels,
                                      bool prepared) {
  return std::make_unique<SchemeProtocol>(curve, scheme, policy, std::move(labels), prepared);
}

}  // namespace cpabe::speed
