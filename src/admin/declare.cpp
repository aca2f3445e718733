#include "admin/declare.hpp"

#include "authority/negation.hpp"
#include "base/text.hpp"

namespace cpabe::ops {
namespace {

using format::Declaration;

class Declaring {
 public:
  Declaring(const Context& context, const authority::Authority& authority)
      : context_(context), authority_(authority), declared_(authority.state().declared) {}

  const format::Declarations& result() const { return declared_; }
  std::size_t taken_from_ledger() const { return taken_from_ledger_; }

  void add(const Declaration& declaration) {
    if (is_negatable(declaration.attribute.name)) return add_negatable_value(declaration);
    if (!is_closed(declared_)) close();
    declared_.insert(declaration);
  }

  void remove(const Declaration& declaration) {
    const Declaration negatable{declaration.attribute, declaration.any_value, true};
    if (!before().contains(declaration) && !before().contains(negatable)) {
      throw Error(Reason::no_such_declaration,
                  in_quotes(to_string(declaration)) + " is not declared");
    }
    declared_.erase(declaration);
    declared_.erase(negatable);
  }

  // `given` are the arguments that have this name.
  void make_negatable(const std::string& name, std::vector<Declaration> given) {
    const bool has_bare_name = std::erase(given, Declaration{{name}}) != 0;
    const bool names_values = !given.empty();
    if (declared_.contains({{name}, true}) && !names_values) throw any_value_refused(name);
    const bool was_negatable = is_negatable(name);
    for (const Declaration& one : declared_) {
      if (has_bare_name && one.attribute.name == name && !one.any_value)
        given.push_back({one.attribute});
    }
    if (given.empty() && has_bare_name) given = values_in_use(name);
    for (const Declaration& one : given) add_negatable_value(one);
    declared_.erase({{name}, true});
    if (was_negatable) return;
    drop_other_values(name);
    newly_negatable_[name] = has_bare_name;
  }

  // A misspelling that is declared would pass the negation of the right spelling.
  void check_look_alikes() const {
    for (const auto& [name, took_values] : newly_negatable_) {
      check_similar_names(name);
      if (took_values) refuse_similar_values(name);
    }
  }

  void end_negation(const Declaration& declaration) {
    const std::string& name = declaration.attribute.name;
    if (declaration != Declaration{{name}} || negatable_attributes(before(), name).empty()) {
      throw Error(Reason::no_such_declaration,
                  in_quotes(to_string(declaration)) + " is not a negatable name");
    }
    for (const policy::Attribute& one : negatable_attributes(declared_, name))
      declared_.erase({one, false, true});
  }

 private:
  const format::Declarations& before() const { return authority_.state().declared; }
  bool is_negatable(const std::string& name) const {
    return !negatable_attributes(declared_, name).empty();
  }

  static Error any_value_refused(const std::string& name) {
    return Error(Reason::values_needed, in_quotes(name) +
                                            " cannot be negatable and take any value: a misspelt "
                                            "value would pass every negation")
        .with_values({policy::write_name(name)});
  }

  // Such a name is only ever declared on purpose.
  bool resembles_negatable(const std::string& name) const {
    return std::ranges::any_of(negatable_attributes(declared_), [&](const policy::Attribute& one) {
      return policy::is_near_miss(name, one.name);
    });
  }

  void drop_other_values(const std::string& name) {
    Strings dropped;
    std::erase_if(declared_, [&](const Declaration& one) {
      if (one.attribute.name != name || declared_.contains({one.attribute, false, true}))
        return false;
      dropped.push_back(to_string(one));
      return true;
    });
    if (dropped.empty()) return;
    context_.note(in_quotes(joined(dropped, ", "), 300) +
                  " is no longer declared, and keys that hold it get no negative part for " +
                  in_quotes(name));
  }

  void check_similar_names(const std::string& name) const {
    const auto is_similar = [&](const Declaration& one) {
      return policy::is_near_miss(name, one.attribute.name) && !is_negatable(one.attribute.name);
    };
    const auto alike = [&](const Declaration& one) {
      return in_quotes(one.attribute.name) + " is spelled almost like " + in_quotes(name);
    };
    Strings declared;
    for (const Declaration& one : declared_) {
      if (is_similar(one)) declared.push_back(to_string(one));
    }
    if (!declared.empty()) {
      throw Error(Reason::look_alike_declared,
                  alike(*std::ranges::find_if(declared_, is_similar)) +
                      ", and keys that hold it would pass the negation",
                  "remove its declaration first")
          .with_values(std::move(declared));
    }
    std::set<std::string> told;
    for (const Declaration& one : authority_.attributes_in_use()) {
      if (!is_similar(one) || !told.insert(one.attribute.name).second) continue;
      context_.warn({Reason::look_alike_barred,
                     alike(one) + ", so it is refused from now on, and keys that hold it will not "
                                  "pass the negation",
                     "if it is an attribute of its own, declare it"});
    }
  }

  void refuse_similar_values(const std::string& name) const {
    const std::vector<policy::Attribute> values = negatable_attributes(declared_, name);
    for (auto one = values.begin(); one != values.end(); ++one) {
      const auto twin = std::find_if(values.begin(), one, [&](const policy::Attribute& other) {
        return policy::is_near_miss(other.value.text, one->value.text);
      });
      if (twin == one) continue;
      throw Error(Reason::values_needed,
                  in_quotes(to_string(*one)) + " is spelled almost like " +
                      in_quotes(to_string(*twin)) + ", and each would pass the other's negation",
                  "leave out any that is misspelt")
          .with_values({policy::write_name(name)});
    }
  }

  void close() {
    for (const Declaration& one : authority_.attributes_in_use()) {
      const std::string& name = one.attribute.name;
      if (is_negatable(name) || resembles_negatable(name)) continue;
      taken_from_ledger_ += declared_.insert(one).second ? 1 : 0;
    }
    for (const policy::Attribute& one : negatable_attributes(declared_)) declared_.insert({one});
  }

  void add_negatable_value(const Declaration& declaration) {
    const auto& [name, value] = declaration.attribute;
    if (declaration.any_value) throw any_value_refused(name);
    const std::vector<policy::Attribute> others = negatable_attributes(declared_, name);
    if (!others.empty() &&
        (others[0].value.kind == policy::Kind::flag) != (value.kind == policy::Kind::flag)) {
      throw Error(Reason::invalid,
                  in_quotes(name) + " cannot be negatable both as a flag and with values",
                  "use two names, or first stop it from being negatable");
    }
    if (is_closed(declared_)) declared_.insert({declaration.attribute});
    declared_.insert({declaration.attribute, false, true});
  }

  // A name that nothing is known of is a flag, unless it looks like a slip for one that is known.
  std::vector<Declaration> values_in_use(const std::string& name) const {
    const authority::Negations negations(authority_);
    std::set<Declaration> found;
    std::set<std::string> other_names;
    for (const Declaration& one : declared_) other_names.insert(one.attribute.name);
    for (const authority::LedgerKey& key : authority_.ledger().keys()) {
      if (!negations.stands(key)) continue;
      for (const policy::Attribute& held : key.attributes()) {
        if (held.name == name) found.insert({held});
        other_names.insert(held.name);
      }
    }
    if (!found.empty()) return {found.begin(), found.end()};
    for (const std::string& other : other_names) {
      if (!policy::is_near_miss(name, other)) continue;
      throw Error(Reason::invalid,
                  "no key holds " + in_quotes(name) + ", so every key would pass its negation",
                  "did you mean " + in_quotes(other) +
                      "? If not, declare it as an ordinary attribute first");
    }
    return {{{name}}};
  }

  const Context& context_;
  const authority::Authority& authority_;
  format::Declarations declared_;
  std::size_t taken_from_ledger_ = 0;
  std::map<std::string, bool> newly_negatable_;  // and whether its values were left to be found
};

void count_keys(const authority::Authority& authority, Declared& declared) {
  for (const policy::Attribute& one : negatable_attributes(authority.state().declared)) {
    if (!declared.publication.before.declared.contains({one, false, true}))
      declared.will_pass[one] = 0;
  }
  if (declared.will_pass.empty()) return;
  const authority::Negations negations(authority);
  for (const authority::LedgerKey& key : authority.ledger().keys()) {
    if (!negations.stands(key) || authority.ledger().successor_of(key.serial)) continue;
    const auto has_part = [&](const auto& one) {
      return std::ranges::binary_search(key.lacks, one.first);
    };
    if (!std::ranges::all_of(declared.will_pass, has_part)) ++declared.keys_without_parts;
    for (const policy::Attribute& part : negations.parts_for(key.holder())) {
      if (const auto found = declared.will_pass.find(part); found != declared.will_pass.end())
        ++found->second;
    }
  }
}

}  // namespace

Declared declare(const Context& context, Master& master, const DeclareRequest& request) {
  authority::Authority authority = master.open(context);
  const policy::Reading reading{master.parameters().letter_case, policy::DateOrder::unknown,
                                &context.clock};
  Declaring declaring(context, authority);
  std::map<std::string, std::vector<Declaration>> negatable;
  for (const std::string& text : request.attributes) {
    const auto declaration = concerning("attribute " + in_quotes(text),
                                        [&] { return Declaration::parse(text, reading); });
    if (request.remove) {
      request.negatable ? declaring.end_negation(declaration) : declaring.remove(declaration);
    } else if (request.negatable) {
      negatable[declaration.attribute.name].push_back(declaration);
    } else {
      declaring.add(declaration);
    }
  }
  for (const auto& [name, given] : negatable) declaring.make_negatable(name, given);
  declaring.check_look_alikes();
  if (declaring.result() != authority.state().declared)
    authority.publish(authority.draft_declaring(declaring.result()));
  Declared declared{Publication::of(authority), declaring.taken_from_ledger()};
  count_keys(authority, declared);
  return declared;
}

}  // namespace cpabe::ops
